# Holds docs/specification.md and docs/grpc.md to the code.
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
        "page.c",
        "page.h",
        "specification_test.c",
    ],
    data = [
        ":device_archive",
        "//client/cli:timecrypt",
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
