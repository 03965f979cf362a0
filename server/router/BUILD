load("//tools:defs.bzl", "tc_library")

tc_library(
    name = "router",
    srcs = [
        "commit.c",
        "read.c",
    ],
    modules = [
        "prober",
        "route",
        "router",
    ],
    visibility = ["//server:__subpackages__"],
    deps = [
        "//proto/api",
        "//server:backend",
        "//server/cluster",
        "//server/observe",
    ],
)
