load("//tools:defs.bzl", "tc_library", "tc_test")

package(default_visibility = ["//visibility:public"])

tc_library(
    name = "rpc",
    srcs = [
        "call.c",
        "call.h",
        "call_limiter.c",
        "call_limiter.h",
        "channel.c",
        "library.c",
        "listener.c",
    ],
    hdrs = ["rpc.h"],
    linkopts = [
        "-lgrpc",
        "-lgpr",
        "-lcrypto",
    ],
    modules = ["message"],
    deps = [
        "//base",
        "//proto:generated",
    ],
)

tc_library(
    name = "fixture",
    testonly = True,
    hdrs = ["fixture.h"],
    deps = [
        ":rpc",
        "//tests/support:check",
    ],
)

tc_test(
    name = "rpc_test",
    size = "medium",
    srcs = ["rpc_test.c"],
    deps = [":fixture"],
)
