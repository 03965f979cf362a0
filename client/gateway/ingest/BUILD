load("//tools:defs.bzl", "tc_library", "tc_test")

package(default_visibility = [
    "//client/gateway:__subpackages__",
    "//tests:__subpackages__",
])

# From a request's points to the server, or to the spool.
tc_library(
    name = "ingest",
    linkopts = ["-lzstd"],
    modules = [
        "batch_writer",
        "column_cache",
        "influx",
        "receipt",
        "series_pool",
        "spool",
        "write_batch",
        "write_queue",
        "write_request",
    ],
    deps = ["//client/gateway/core"],
)

tc_test(
    name = "ingest_test",
    size = "small",
    srcs = glob(["*_test.c"]),
    deps = [
        ":ingest",
        "//tests/support:check",
    ],
)
