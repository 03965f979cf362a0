load("//tools:defs.bzl", "tc_library")

package(default_visibility = ["//visibility:public"])

# What every part of the product speaks. It needs neither gRPC nor protobuf.
tc_library(
    name = "structs",
    modules = ["structs"],
    deps = ["//base"],
)

tc_library(
    name = "api",
    srcs = [
        "commit.c",
        "infer.c",
        "list.c",
        "parts.h",
        "read.c",
    ],
    hdrs = [
        "api.h",
        "infer.h",
    ],
    deps = [
        ":structs",
        "//crypto/lattice",
        "//proto/rpc",
    ],
)

filegroup(
    name = "sources",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    visibility = ["//client/device:__pkg__"],
)
