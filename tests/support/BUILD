load("//tools:defs.bzl", "tc_binary", "tc_library")

package(default_visibility = ["//visibility:public"])

tc_library(
    name = "check",
    modules = ["check"],
    deps = ["//base"],
    alwayslink = True,
)

tc_library(
    name = "faulty_backend",
    modules = ["faulty_backend"],
    deps = [
        "//crypto/public",
        "//server:backend",
    ],
)

tc_library(
    name = "service",
    modules = [
        "collusion",
        "service",
    ],
    deps = [
        ":check",
        ":faulty_backend",
        "//client/sdk",
        "//server:frontend",
        "//server:node",
    ],
)

tc_binary(
    name = "lying_server",
    srcs = ["lying_server.c"],
    deps = [
        ":faulty_backend",
        "//server:frontend",
        "//server:node",
        "//server/observe",
    ],
)

tc_binary(
    name = "spoiler",
    srcs = ["spoiler.c"],
    deps = ["//client/sdk"],
)
