load("//tools:defs.bzl", "tc_library")

# What lies behind timecrypt.h. Others use it as //client:timecrypt, without these headers.
tc_library(
    name = "sdk",
    srcs = glob(["**/*.c"]),
    hdrs = glob(["**/*.h"]),
    visibility = [
        "//client:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//client/core",
        "//client/device:image",
        "//proto/api",
    ],
)
