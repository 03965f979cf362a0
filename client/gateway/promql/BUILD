load("//tools:defs.bzl", "tc_library")

package(default_visibility = [
    "//client/gateway:__subpackages__",
    "//tests:__subpackages__",
])

tc_library(
    name = "promql",
    srcs = [
        "lookup.c",
        "modifiers.c",
        "queries.c",
        "status.c",
    ],
    hdrs = [
        "parser.h",
        "promql.h",
    ],
    linkopts = ["-lm"],
    modules = [
        "aggregate",
        "binary",
        "calls",
        "evaluate",
        "functions",
        "histogram",
        "labels",
        "lexer",
        "over_time",
        "ranges",
        "readable",
        "reading",
        "reply",
        "request",
        "selection",
        "summaries",
        "summary",
        "syntax",
        "value_text",
        "vector",
    ],
    deps = [
        "//client/gateway/prometheus",
        "//client/gateway/select",
    ],
)
