load("//tools:defs.bzl", "tc_binary")

package(default_visibility = ["//visibility:public"])

exports_files([
    "deb.sh",
    "prefix.sh",
    "wheel.sh",
])

filegroup(
    name = "manual",
    srcs = glob(["manual/*"]),
)

tc_binary(
    name = "describe",
    srcs = [
        "describe/completion.c",
        "describe/describe.h",
        "describe/main.c",
        "describe/man.c",
    ],
    deps = [
        "//bench/load:options",
        "//client/cli:commands",
        "//server/daemon:command_line",
    ],
)
