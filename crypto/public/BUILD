load("//tools:defs.bzl", "tc_library", "tc_test")

# Hashes and signature checks: all the cryptography that a server needs.
tc_library(
    name = "public",
    linkopts = [
        "-lcrypto",
        "-lsodium",
    ],
    modules = [
        "batch_signature",
        "certificate",
        "envelope",
        "hash",
        "history",
        "key_log",
        "lms",
        "lms_hash",
        "public_id",
        "relay_log",
        "signature",
        "token",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//base",
        "//proto/api:structs",
    ],
)

tc_test(
    name = "public_test",
    size = "small",
    srcs = glob(["*_test.c"]),
    linkopts = ["-ljansson"],
    deps = [
        ":public",
        "//crypto/secret",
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
