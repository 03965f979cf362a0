load("//tools:defs.bzl", "tc_binary")

tc_binary(
    name = "timecrypt",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    visibility = ["//visibility:public"],
    deps = [
        "//client:timecrypt",
        "//client/formats",
        "//client/gateway",
        "//client/import",
    ],
)
