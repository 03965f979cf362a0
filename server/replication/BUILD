load("//tools:defs.bzl", "tc_library", "tc_test")

package(default_visibility = [
    "//server:__subpackages__",
    "//tests:__subpackages__",
])

MACHINE = [
    "follower.c",
    "replica_state.h",
    "membership.c",
    "peer.c",
    "primary.c",
    "replica.c",
]

# The simulator plants bugs in copies of these.
exports_files(MACHINE)

tc_library(
    name = "types",
    hdrs = ["replica.h"],
    modules = [
        "replica_message",
        "shard_config",
    ],
    deps = ["//proto/api:structs"],
)

tc_library(
    name = "replication",
    srcs = MACHINE,
    deps = [":types"],
)

tc_test(
    name = "config_test",
    size = "small",
    srcs = ["shard_config_test.c"],
    deps = [":types"],
)
