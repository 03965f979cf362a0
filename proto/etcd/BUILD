load("//tools:defs.bzl", "tc_library", "tc_test")

package(default_visibility = ["//visibility:public"])

tc_library(
    name = "etcd",
    modules = ["etcd"],
    deps = [
        "//proto:etcd_generated",
        "//proto/rpc",
    ],
)

tc_test(
    name = "etcd_test",
    size = "medium",
    srcs = ["etcd_test.c"],
    deps = [
        ":etcd",
        "//proto/rpc:fixture",
    ],
)
