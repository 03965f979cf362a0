load("//tools:defs.bzl", "tc_binary", "tc_library", "tc_test")

package(default_visibility = [
    "//server:__subpackages__",
    "//tests:__subpackages__",
])

tc_library(
    name = "backend",
    hdrs = ["backend.h"],
    deps = ["//proto/api:structs"],
)

tc_library(
    name = "admission",
    modules = ["admission"],
    deps = ["//crypto/public"],
)

tc_library(
    name = "frontend",
    modules = [
        "frontend/access_log",
        "frontend/auth",
        "frontend/frontend",
        "frontend/health",
        "frontend/inference",
        "frontend/key_cache",
        "frontend/requests",
        "frontend/tls",
        "frontend/traffic",
        "frontend/weight_cache",
    ],
    deps = [
        ":admission",
        ":backend",
        "//crypto/public",
        "//proto/api",
        "//server/observe",
    ],
)

tc_library(
    name = "node",
    modules = [
        "node/access",
        "node/commit",
        "node/gate",
        "node/key_logs",
        "node/node",
        "node/owners",
        "node/relay_check",
        "node/timed_check",
        "node/session",
    ],
    deps = [
        ":admission",
        ":backend",
        "//crypto/public",
        "//storage",
    ],
)

tc_library(
    name = "main",
    srcs = ["main.c"],
    visibility = ["//bench/plain:__pkg__"],
    deps = [
        "//server/daemon:command_line",
        "//server/daemon",
        "//server/operator",
    ],
)

tc_binary(
    name = "timecryptd",
    visibility = ["//visibility:public"],
    deps = [":main"],
)

tc_test(
    name = "weight_cache_test",
    size = "small",
    srcs = ["frontend/weight_cache_test.c"],
    deps = [
        ":frontend",
        "//tests/support:check",
    ],
)
