load("//tools:defs.bzl", "tc_library", "tc_test")

package(default_visibility = ["//visibility:public"])

tc_library(
    name = "base",
    srcs = ["wide_convert.c"],
    hdrs = [
        "condition.h",
        "environment.h",
        "field.h",
        "field32.h",
        "splitmix.h",
        "text_cursor.h",
    ],
    linkopts = [
        "-lm",
        "-pthread",
    ],
    modules = [
        "address",
        "arena",
        "bytes",
        "civil",
        "clock",
        "cursor",
        "file",
        "format",
        "grid",
        "hex",
        "json",
        "map",
        "name",
        "number",
        "ops",
        "size",
        "socket",
        "status",
        "time_text",
        "vec",
        "wide",
        "zone",
        "zone_rule",
    ],
    deps = ["//client:header"],
)

tc_test(
    name = "base_test",
    size = "small",
    srcs = glob(["*_test.c"]),
    linkopts = ["-lcrypto"],
    deps = [
        ":base",
        "//tests/support:check",
    ],
)

filegroup(
    name = "sources",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    visibility = ["//client/device:__pkg__"],
)
