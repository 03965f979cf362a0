load("//tools:defs.bzl", "tc_binary", "tc_library")

tc_library(
    name = "commands",
    srcs = glob(
        ["*.c"],
        exclude = ["main.c"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//deploy/packaging:__pkg__"],
    deps = [
        "//base:json",
        "//client:timecrypt",
        "//client/formats",
        "//client/gateway",
        "//client/import",
    ],
)

tc_binary(
    name = "timecrypt",
    srcs = ["main.c"],
    visibility = ["//visibility:public"],
    deps = [":commands"],
)
