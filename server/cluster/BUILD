load("//tools:defs.bzl", "tc_library", "tc_test")

package(default_visibility = [
    "//server:__subpackages__",
    "//tests:__subpackages__",
])

# What frontends, storage nodes and operators all need.
tc_library(
    name = "cluster",
    modules = [
        "atlas",
        "census",
        "cluster",
        "placement",
        "protocol",
        "roster",
        "worker",
    ],
    deps = [
        "//crypto:public",
        "//proto",
        "//proto:etcd",
        "//server/observe",
        "//server/replication:types",
    ],
)

# A storage node's part.
tc_library(
    name = "member",
    srcs = [
        "host_disk.c",
        "host_gate.c",
        "host_report.c",
        "host_state.h",
    ],
    modules = [
        "badge",
        "enrolment",
        "host",
        "janitor",
        "post",
        "service",
        "shelf",
        "wire",
    ],
    deps = [
        ":cluster",
        "//server:frontend",
        "//server:node",
        "//server/backup:source",
        "//server/replication",
        "//storage",
    ],
)

tc_test(
    name = "cluster_test",
    size = "small",
    srcs = glob(["*_test.c"]),
    deps = [
        ":member",
        "//tests/support:check",
    ],
)
