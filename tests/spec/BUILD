# Holds the two specifications and docs/grpc.md to the code.
load("//tests/e2e:defs.bzl", "e2e_test")
load("//tools:defs.bzl", "tc_test")

# A library's archive is not among its runfiles.
filegroup(
    name = "device_archive",
    testonly = True,
    srcs = ["//client/device"],
)

tc_test(
    name = "specification_test",
    size = "small",
    srcs = [
        "dump_test.c",
        "encoding_test.c",
        "grant_test.c",
        "inference_test.c",
        "key_log_test.c",
        "page.c",
        "page.h",
        "people.c",
        "people.h",
        "specification_test.c",
    ],
    data = [
        ":device_archive",
        "//client/cli:timecrypt",
        "//docs:inference-specification.md",
        "//docs:specification.md",
        "//server:timecryptd",
    ],
    deps = [
        "//client/sdk",
        "//tests/support:check",
    ],
)

e2e_test(
    name = "grpc_test",
    size = "small",
    data = [
        "//docs:grpc.md",
        "//proto:protos",
    ],
    tags = ["unsanitized"],
)
