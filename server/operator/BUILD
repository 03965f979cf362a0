load("//tools:defs.bzl", "tc_library")

tc_library(
    name = "operator",
    srcs = [
        "backup.c",
        "backups.c",
        "commands.h",
        "nodes.c",
        "owners.c",
        "restore.c",
        "status.c",
        "verify.c",
    ],
    modules = [
        "operator",
        "settings",
        "source",
    ],
    visibility = ["//server:__pkg__"],
    deps = [
        "//base:json",
        "//server/backup",
        "//server/cluster",
        "//server/daemon:settings",
    ],
)
