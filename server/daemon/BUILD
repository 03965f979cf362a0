load("//tools:defs.bzl", "tc_library")

package(default_visibility = ["//server:__subpackages__"])

tc_library(
    name = "settings",
    modules = [
        "credentials",
        "settings",
    ],
    deps = [
        "//proto",
        "//server:admission",
        "//server:frontend",
        "//server/cluster",
        "//server/observe",
    ],
)

tc_library(
    name = "daemon",
    modules = [
        "daemon",
        "storage_role",
    ],
    deps = [
        ":settings",
        "//server/backup",
        "//server/cluster:member",
        "//server/router",
    ],
)
