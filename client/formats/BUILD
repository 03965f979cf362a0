load("//tools:defs.bzl", "tc_library", "tc_test")

tc_library(
    name = "formats",
    hdrs = ["rows.h"],
    linkopts = ["-lz"],
    modules = [
        "cell",
        "csv",
        "csv_header",
        "csv_layout",
        "csv_reader",
        "gunzip",
        "input",
        "known_series",
        "line_protocol",
        "line_series",
        "quick",
        "recode",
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
