load("//tools:defs.bzl", "tc_binary")

tc_binary(
    name = "compare",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    linkopts = ["-lcurl"],
    deps = [
        "//base",
        "//bench:driver",
        "//bench:walk",
        "//client:timecrypt",
    ],
)
