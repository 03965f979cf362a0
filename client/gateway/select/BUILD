load("//tools:defs.bzl", "tc_library")

package(default_visibility = [
    "//client/gateway:__subpackages__",
    "//tests:__subpackages__",
])

# What every query language shares: finding streams, what may be read of them, and budgets.
tc_library(
    name = "select",
    linkopts = ["-lpcre2-8"],
    modules = [
        "budget",
        "coverage",
        "matcher",
        "pattern",
        "pattern_syntax",
        "points",
        "streams",
    ],
    deps = [
        "//client/gateway/core",
        "//client/gateway/ingest",
    ],
)
