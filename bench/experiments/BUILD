load("//tools:defs.bzl", "tc_binary")

tc_binary(
    name = "experiments",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    deps = [
        "//base",
        "//bench:driver",
        "//bench:walk",
        "//client:timecrypt",
        "//client/core",
        "//crypto/secret",
        "//storage",
    ],
)
