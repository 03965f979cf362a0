load("//tools:defs.bzl", "tc_library", "tc_test")

tc_library(
    name = "formats",
    srcs = ["cell_time.c"],
    linkopts = ["-lz"],
    modules = [
        "cell",
        "csv",
        "csv_dates",
        "csv_header",
        "csv_layout",
        "csv_reader",
        "csv_sample",
        "csv_time",
        "csv_time_choice",
        "csv_values",
        "gunzip",
        "input",
        "known_series",
        "line_protocol",
        "line_series",
        "quick",
        "recode",
        "rows",
        "unit",
    ],
    visibility = ["//client:__subpackages__"],
    deps = ["//base"],
)

tc_test(
    name = "formats_test",
    size = "small",
    srcs = glob(["*_test.c"]),
    deps = [
        ":formats",
        "//tests/support:check",
    ],
)
