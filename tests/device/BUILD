load("//tools:defs.bzl", "tc_library", "tc_test")

tc_library(
    name = "flash",
    modules = ["flash"],
    visibility = ["//visibility:public"],
    deps = [
        "//client/device:port",
        "//tests/support:check",
    ],
)
