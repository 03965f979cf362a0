load("//tools:defs.bzl", "tc_binary", "tc_library")

package(default_visibility = [
    "//bench:__subpackages__",
    "//tests:__subpackages__",
])

tc_library(
    name = "parts",
    modules = [
        "latency",
        "tape",
    ],
    deps = [
        "//base",
        "//bench:walk",
    ],
)

tc_library(
    name = "main",
    srcs = ["main.c"],
    modules = [
        "options",
        "question",
        "report",
        "run",
        "target",
        "usage",
    ],
    deps = [
        ":parts",
        "//client:timecrypt",
    ],
)

tc_binary(
    name = "timecrypt-bench",
    visibility = ["//visibility:public"],
    deps = [":main"],
)
