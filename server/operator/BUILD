load("//tools:defs.bzl", "tc_library")

tc_library(
    name = "operator",
    srcs = [
        "commands.h",
        "nodes.c",
        "status.c",
        "verify.c",
    ],
    modules = ["operator"],
    visibility = ["//server:__pkg__"],
    deps = [
        "//server/cluster",
        "//server/daemon:settings",
    ],
)
