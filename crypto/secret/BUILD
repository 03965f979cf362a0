load("//tools:defs.bzl", "tc_library", "tc_test")

# Everything that handles keys. //tests/layers checks who can reach it.
tc_library(
    name = "secret",
    srcs = [
        "aes_ni.c",
        "cipher_context.c",
        "cipher_context.h",
    ],
    modules = [
        "aes",
        "attestation",
        "authority",
        "bfv",
        "box",
        "generation",
        "heac",
        "hss_signer",
        "key_directory",
        "key_secrets",
        "keys",
        "lms_key",
        "lms_tree",
        "mask",
        "passphrase",
        "product_check",
        "salt",
        "seal",
        "treekd",
    ],
    visibility = [
        "//bench:__subpackages__",
        "//client/core:__pkg__",
        "//client/device:__pkg__",
        "//crypto/public:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//crypto/lattice",
        "//crypto/public",
    ],
)

tc_test(
    name = "secret_test",
    size = "small",
    srcs = glob(["*_test.c"]),
    deps = [
        ":secret",
        "//tests/support:check",
    ],
)

filegroup(
    name = "sources",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    visibility = ["//client/device:__pkg__"],
)
