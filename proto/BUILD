load("//tools:defs.bzl", "tc_library", "tc_proto_library")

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
    ("models", [
        "network",
        "onnx",
    ]),
]]

tc_library(
    name = "packing",
    linkopts = ["-lprotobuf-c"],
    modules = ["packing"],
    deps = ["//base"],
)

exports_files(["onnx.proto"])
