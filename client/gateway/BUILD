load("//tools:defs.bzl", "tc_library", "tc_test")

# What the routes are built on.
tc_library(
    name = "core",
    hdrs = [
        "precision.h",
        "services.h",
    ],
    linkopts = [
        "-lmicrohttpd",
        "-lpcre2-8",
        "-lsnappy",
        "-lz",
        "-lzstd",
    ],
    modules = [
        "body",
        "catalog",
        "courier",
        "delivery",
        "http",
        "naming",
        "note",
        "parcel",
        "pattern",
        "spool",
    ],
    visibility = [
        ":__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//client:timecrypt",
        "//client/formats",
    ],
)

tc_library(
    name = "credential",
    linkopts = ["-lsodium"],
    modules = ["credential"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//base"],
)

tc_library(
    name = "gateway",
    srcs = [
        "prometheus.h",
        "prometheus_read.c",
        "prometheus_write.c",
    ],
    linkopts = ["-lsodium"],
    modules = [
        "gateway",
        "guard",
        "influx",
        "reaper",
        "routes",
        "write_request",
    ],
    visibility = [
        "//client/cli:__pkg__",
        "//tests/fuzz:__pkg__",
    ],
    deps = [
        ":core",
        ":credential",
        "//client/gateway/dashboard",
        "//client/gateway/influxql",
        "//proto:prometheus",
    ],
)

tc_test(
    name = "gateway_test",
    size = "small",
    srcs = glob(["*_test.c"]),
    deps = [
        ":core",
        "//tests/support:check",
    ],
)
