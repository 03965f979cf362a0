load("//tools:defs.bzl", "tc_library", "tc_proto_library", "tc_test")

package(default_visibility = ["//visibility:public"])

PROTOS = [
    "health",
    "timecrypt/v1/timecrypt",
]

filegroup(
    name = "protos",
    srcs = [name + ".proto" for name in PROTOS],
)

[tc_proto_library(
    name = name,
    protos = protos,
    deps = [":packing"],
) for name, protos in [
    ("generated", PROTOS),
    ("etcd_generated", ["etcd"]),
    ("prometheus", ["prometheus"]),
]]

tc_library(
    name = "packing",
    linkopts = ["-lprotobuf-c"],
    modules = ["packing"],
    deps = ["//base"],
)

tc_library(
    name = "proto",
    srcs = [
        "api_commit.c",
        "api_list.c",
        "api_parts.h",
        "api_read.c",
        "call.c",
        "call.h",
        "channel.c",
        "usher.c",
        "usher.h",
        "listener.c",
    ],
    hdrs = [
        "api.h",
        "rpc.h",
    ],
    linkopts = [
        "-lgrpc",
        "-lgpr",
    ],
    modules = ["message"],
    deps = [
        ":generated",
        "//base",
    ],
)

tc_library(
    name = "etcd",
    modules = ["etcd"],
    deps = [
        ":etcd_generated",
        ":proto",
        "//base",
    ],
)

[tc_test(
    name = name + "_test",
    size = "medium",
    srcs = [
        "fixture.h",
        name + "_test.c",
    ],
    deps = [
        library,
        "//tests/support:check",
    ],
) for name, library in [
    ("etcd", ":etcd"),
    ("rpc", ":proto"),
]]
