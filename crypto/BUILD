load("//tools:defs.bzl", "tc_library", "tc_test")

# Hashes and signature checks: all the cryptography that a server needs.
tc_library(
    name = "public",
    linkopts = [
        "-lcrypto",
        "-lsodium",
    ],
    modules = [
        "certificate",
        "envelope",
        "hash",
        "history",
        "lms",
        "lms_hash",
        "public_id",
        "relay_log",
        "signature",
        "token",
        "voucher",
    ],
    visibility = ["//visibility:public"],
    deps = ["//base"],
)

# Everything that handles keys. The server cannot depend on it.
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
        "box",
        "generation",
        "heac",
        "hss_signer",
        "keys",
        "lms_key",
        "lms_tree",
        "mask",
        "passphrase",
        "salt",
        "seal",
        "treekd",
    ],
    visibility = [
        "//bench:__subpackages__",
        "//client:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [":public"],
)

tc_test(
    name = "crypto_test",
    size = "small",
    srcs = glob(["*_test.c"]),
    linkopts = ["-ljansson"],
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
