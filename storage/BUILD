load("//tools:defs.bzl", "tc_library", "tc_test")

tc_library(
    name = "storage",
    linkopts = ["-lrocksdb"],
    modules = [
        "batch",
        "cache",
        "db",
        "edit",
        "head",
        "history",
        "index",
        "layout",
        "reclaim",
        "shard",
        "snapshot",
        "store",
        "track_update",
        "transaction",
        "usage_tracker",
    ],
    visibility = [
        "//bench:__subpackages__",
        "//server:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__pkg__",
    ],
    deps = [
        "//crypto/public",
        "//proto/api:structs",
    ],
)

tc_test(
    name = "storage_test",
    size = "medium",
    srcs = glob(["*_test.c"]),
    deps = [
        ":storage",
        "//tests/support:check",
    ],
)
