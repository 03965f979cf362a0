load("//tools:defs.bzl", "tc_library")

package(default_visibility = [
    "//server:__subpackages__",
    "//tests/fuzz:__pkg__",
])

# A node's part.
tc_library(
    name = "source",
    modules = [
        "hatch",
        "piece",
        "transfer",
    ],
    deps = [
        "//crypto:public",
        "//proto",
        "//server:node",
        "//server/cluster",
        "//server/observe",
        "//storage",
    ],
)

tc_library(
    name = "backup",
    modules = [
        "archive",
        "folder",
        "manifest",
        "restore",
        "upkeep",
    ],
    deps = [
        ":source",
        "//server/cluster:member",
    ],
)
