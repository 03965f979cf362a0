load("//tools:defs.bzl", "tc_library")

package(default_visibility = [
    "//client/gateway:__subpackages__",
    "//tests:__subpackages__",
])

tc_library(
    name = "prometheus",
    srcs = [
        "remote_read.c",
        "remote_write.c",
    ],
    hdrs = ["prometheus.h"],
    deps = [
        "//client/gateway/ingest",
        "//client/gateway/select",
        "//proto:prometheus",
    ],
)
