load("//tools:defs.bzl", "tc_binary", "tc_library")

package(default_visibility = [
    "//bench:__subpackages__",
    "//tests:__subpackages__",
])

tc_library(
    name = "parts",
    modules = [
        "generator",
        "latency",
    ],
    deps = [
        "//base",
        "//bench:walk",
    ],
)

tc_library(
    name = "options",
    modules = ["options"],
    visibility = ["//deploy/packaging:__pkg__"],
    deps = ["//base"],
)

tc_library(
    name = "main",
    srcs = ["main.c"],
    modules = [
        "checked_query",
        "process_usage",
        "report",
        "run",
        "target",
    ],
    deps = [
        ":options",
        ":parts",
        "//base:json",
        "//client:timecrypt",
    ],
)

tc_binary(
    name = "timecrypt-bench",
    visibility = ["//visibility:public"],
    deps = [":main"],
)
