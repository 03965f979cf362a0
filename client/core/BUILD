load("//tools:defs.bzl", "tc_library", "tc_test")

tc_library(
    name = "core",
    srcs = glob(
        ["**/*.c"],
        exclude = ["**/*_test.c"],
    ),
    hdrs = glob(["**/*.h"]),
    # For the vectoriser.
    copts = ["-O3"],
    linkopts = ["-lzstd"],
    visibility = [
        "//bench/experiments:__pkg__",
        "//client/device:__pkg__",
        "//client/sdk:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//client:header",
        "//crypto/secret",
        "//proto:models",
    ],
)

tc_test(
    name = "core_test",
    size = "small",
    srcs = glob(["**/*_test.c"]),
    deps = [
        ":core",
        "//tests/support:check",
    ],
)

filegroup(
    name = "sources",
    srcs = glob([
        "**/*.c",
        "**/*.h",
    ]),
    visibility = ["//client/device:__pkg__"],
)
