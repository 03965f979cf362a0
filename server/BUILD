load("//tools:defs.bzl", "tc_binary", "tc_library")

package(default_visibility = ["//tests:__subpackages__"])

tc_library(
    name = "backend",
    hdrs = ["backend.h"],
    deps = ["//base"],
)

tc_library(
    name = "frontend",
    modules = [
        "frontend/auth",
        "frontend/frontend",
        "frontend/health",
    ],
    deps = [
        ":backend",
        "//crypto:public",
        "//proto",
    ],
)

tc_library(
    name = "node",
    modules = [
        "node/access",
        "node/commit",
        "node/node",
        "node/session",
    ],
    deps = [
        ":backend",
        "//crypto:public",
        "//storage",
    ],
)

tc_binary(
    name = "timecryptd",
    srcs = ["main.c"],
    visibility = ["//visibility:public"],
    deps = [
        ":frontend",
        ":node",
    ],
)
