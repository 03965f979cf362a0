load("//tools:defs.bzl", "tc_library", "tc_test")

tc_library(
    name = "storage",
    srcs = [
        "db_internal.h",
        "db_open.c",
        "db_salvage.c",
        "db_scan.c",
    ],
    linkopts = [
        "-lrocksdb",
        "-lz",
    ],
    modules = [
        "batch",
        "cache",
        "census",
        "damage",
        "db",
        "directory",
        "edit",
        "head",
        "history",
        "index",
        "layout",
        "log_check",
        "reclaim",
        "salvage",
        "shard",
        "snapshot",
        "store",
        "stream_keys",
        "track_update",
        "transaction",
        "usage_tracker",
        "watermark",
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
