load("//tools:defs.bzl", "tc_library", "tc_test")

package(default_visibility = [
    "//server:__subpackages__",
    "//tests:__subpackages__",
])

# Who holds what: all that frontends, storage nodes and operators need of a cluster.
tc_library(
    name = "cluster",
    modules = [
        "cluster",
        "cluster_map",
        "cluster_report",
        "node_list",
        "placement",
        "protocol",
    ],
    deps = [
        "//crypto/public",
        "//proto/api",
        "//proto/etcd",
        "//server/observe",
        "//server/replication:types",
    ],
)

tc_library(
    name = "node_identity",
    modules = ["node_identity"],
    deps = [
        "//server/replication:types",
        "//storage",
    ],
)

tc_test(
    name = "cluster_test",
    size = "small",
    srcs = glob(["*_test.c"]),
    deps = [
        ":cluster",
        "//tests/support:check",
    ],
)
