load("//tools:defs.bzl", "tc_library")

package(default_visibility = [
    "//server:__subpackages__",
    "//tests/fuzz:__pkg__",
])

# A node's part.
tc_library(
    name = "source",
    modules = [
        "operator_socket",
        "piece",
        "transfer",
    ],
    deps = [
        "//crypto/public",
        "//proto/api",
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
        "archive_maintenance",
        "piece_list",
        "restore",
    ],
    deps = [
        ":source",
        "//server/cluster:node_identity",
    ],
)
