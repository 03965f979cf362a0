load("//tools:defs.bzl", "tc_library", "tc_test")

package(default_visibility = [
    "//server:__subpackages__",
    "//tests:__subpackages__",
])

# A storage node's own part in a cluster: the disk, the network and etcd for its replicas.
tc_library(
    name = "storage_node",
    srcs = [
        "host_disk.c",
        "host_gate.c",
        "host_report.c",
        "host_state.h",
    ],
    modules = [
        "compactor",
        "host",
        "rebuild",
        "registration",
        "replica_store",
        "service",
        "transport",
        "wire",
    ],
    deps = [
        "//server:frontend",
        "//server:node",
        "//server/backup:source",
        "//server/cluster:node_identity",
        "//server/cluster",
        "//server/replication",
        "//storage",
    ],
)

tc_test(
    name = "storage_node_test",
    size = "small",
    srcs = glob(["*_test.c"]),
    deps = [
        ":storage_node",
        "//tests/support:check",
    ],
)
