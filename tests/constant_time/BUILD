load("//tools:defs.bzl", "tc_plain_test")

tc_plain_test(
    name = "constant_time_test",
    size = "small",
    srcs = [
        "constant_time_test.c",
        "taint.c",
        "taint.h",
    ],
    linkopts = ["-Wl,--wrap=" + name for name in [
        "crypto_scalarmult",
        "sodium_memcmp",
        "tc_heac_decrypt",
        "tc_random",
        "tc_unseal",
    ]],
    tags = ["unsanitized"],
    deps = [
        "//client/core",
        "//client/gateway/core:credential",
    ],
)
