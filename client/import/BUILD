load("//tools:defs.bzl", "tc_library", "tc_test")

tc_library(
    name = "import",
    srcs = [
        "check.c",
        "load.h",
        "preview.c",
        "read.c",
        "write.c",
    ],
    hdrs = ["row_block.h"],
    modules = [
        "batch",
        "capacity",
        "doubts",
        "follow",
        "import",
        "line_queue",
        "live_writer",
        "local_time",
        "staging",
    ],
    visibility = [
        "//bench:__subpackages__",
        "//client:__subpackages__",
        "//tests/fuzz:__pkg__",
    ],
    deps = [
        "//client:timecrypt",
        "//client/formats/exports",
    ],
)

tc_test(
    name = "import_test",
    size = "medium",
    srcs = glob(["*_test.c"]),
    deps = [
        ":import",
        "//tests/support:check",
        "//tests/support:service",
    ],
)
