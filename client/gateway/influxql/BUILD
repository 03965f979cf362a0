load("//tools:defs.bzl", "tc_library", "tc_test")

# The parser, which does no I/O.
tc_library(
    name = "syntax",
    modules = [
        "expression",
        "lexer",
        "syntax",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = ["//base"],
)

tc_library(
    name = "influxql",
    srcs = ["outputs.c"],
    linkopts = ["-ljansson"],
    modules = [
        "aggregation",
        "databases",
        "evaluate",
        "groups",
        "lookup",
        "plan",
        "points",
        "readable",
        "reduce",
        "reply",
        "request",
        "route",
        "rows",
        "samples",
        "select",
        "show",
        "time_series",
        "times",
    ],
    visibility = ["//client/gateway:__pkg__"],
    deps = [
        ":syntax",
        "//client/gateway/select",
    ],
)

tc_test(
    name = "influxql_test",
    size = "small",
    srcs = glob(["*_test.c"]),
    deps = [
        ":influxql",
        "//tests/support:check",
    ],
)
