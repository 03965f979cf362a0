load("//tools:defs.bzl", "tc_library")

package(default_visibility = ["//server:__subpackages__"])

tc_library(
    name = "command_line",
    modules = ["command_line"],
    visibility = [
        "//deploy/packaging:__pkg__",
        "//server:__pkg__",
    ],
    deps = ["//base"],
)

tc_library(
    name = "settings",
    modules = [
        "credentials",
        "settings",
    ],
    deps = [
        "//proto/api",
        "//server:admission",
        "//server:frontend",
        "//server/cluster",
        "//server/observe",
    ],
)

tc_library(
    name = "daemon",
    modules = [
        "certificates",
        "daemon",
        "descriptors",
        "scrubber",
        "storage_role",
        "store_metrics",
    ],
    deps = [
        ":settings",
        "//server/backup",
        "//server/router",
        "//server/storage_node",
    ],
)
