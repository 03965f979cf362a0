load("//tools:defs.bzl", "tc_library")

tc_library(
    name = "gateway",
    linkopts = ["-lsodium"],
    modules = [
        "gateway",
        "guard",
        "monitor",
        "retention_worker",
        "routes",
        "tokens",
    ],
    visibility = [
        "//client/cli:__pkg__",
        "//tests/fuzz:__pkg__",
    ],
    deps = [
        "//client/gateway/core:credential",
        "//client/gateway/dashboard",
        "//client/gateway/influxql",
        "//client/gateway/prometheus",
        "//client/gateway/promql",
    ],
)

exports_files(["routes.c"])
