load("//tools:defs.bzl", "tc_library", "tc_test")

package(default_visibility = [
    "//client/gateway:__subpackages__",
    "//tests:__subpackages__",
])

# What all of the gateway is built on.
tc_library(
    name = "core",
    hdrs = [
        "precision.h",
        "services.h",
    ],
    linkopts = [
        "-lgnutls",
        "-lmicrohttpd",
        "-lsnappy",
    ],
    modules = [
        "acceptor",
        "body",
        "connections",
        "http",
        "log",
        "naming",
        "stream_cache",
        "tls",
    ],
    deps = [
        "//base:json",
        "//client:timecrypt",
        "//client/formats",
    ],
)

tc_library(
    name = "credential",
    linkopts = ["-lsodium"],
    modules = ["credential"],
    deps = ["//base"],
)

tc_test(
    name = "core_test",
    size = "small",
    srcs = glob(["*_test.c"]),
    deps = [
        ":core",
        "//tests/support:check",
    ],
)
