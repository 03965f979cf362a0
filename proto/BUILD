load("//tools:defs.bzl", "tc_library", "tc_test")

package(default_visibility = ["//visibility:public"])

PROTOS = [
    "health",
    "timecrypt/v1/timecrypt",
]

filegroup(
    name = "protos",
    srcs = [name + ".proto" for name in PROTOS],
)

genrule(
    name = "generate",
    srcs = [":protos"],
    outs = [name + suffix for name in PROTOS for suffix in [
        ".pb-c.c",
        ".pb-c.h",
    ]],
    cmd = "protoc-c --c_out=$(GENDIR) $(SRCS)",
)

tc_library(
    name = "generated",
    linkopts = ["-lprotobuf-c"],
    modules = [name + ".pb-c" for name in PROTOS],
)

tc_library(
    name = "proto",
    srcs = [
        "call.c",
        "call.h",
        "channel.c",
        "usher.c",
        "usher.h",
        "listener.c",
    ],
    hdrs = ["rpc.h"],
    linkopts = [
        "-lgrpc",
        "-lgpr",
    ],
    modules = [
        "api",
        "message",
    ],
    deps = [
        ":generated",
        "//base",
    ],
)

genrule(
    name = "generate_etcd",
    srcs = ["etcd.proto"],
    outs = [
        "etcd.pb-c.c",
        "etcd.pb-c.h",
    ],
    cmd = "protoc-c --c_out=$(GENDIR) $(SRCS)",
)

tc_library(
    name = "etcd",
    srcs = [
        "etcd.pb-c.c",
        "etcd.pb-c.h",
    ],
    modules = ["etcd"],
    deps = [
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
