load("//tools:defs.bzl", "tc_library", "tc_test")

tc_library(
    name = "formats",
    hdrs = ["rows.h"],
    modules = [
        "cell",
        "csv",
        "csv_layout",
        "csv_reader",
        "input",
        "line_protocol",
        "quick",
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
