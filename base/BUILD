load("//tools:defs.bzl", "tc_library", "tc_test")

package(default_visibility = ["//visibility:public"])

# It includes nothing from outside this folder. include/ has the public headers that it implements.
tc_library(
    name = "base",
    srcs = ["wide_convert.c"],
    hdrs = [
        ":public_headers",
        "condition.h",
        "environment.h",
        "field.h",
        "field32.h",
        "limits.h",
        "splitmix.h",
        "text_cursor.h",
    ],
    includes = ["include"],
    linkopts = [
        "-lsodium",
        "-lutf8proc",
        "-lm",
        "-pthread",
    ],
    modules = [
        "address",
        "arena",
        "bytes",
        "cadence",
        "cancel",
        "checksum",
        "civil",
        "clock",
        "cursor",
        "file",
        "flags",
        "folder",
        "format",
        "grid",
        "heap",
        "hex",
        "map",
        "metrics",
        "name",
        "number",
        "parallel",
        "size",
        "socket",
        "status",
        "text",
        "time_text",
        "vec",
        "wide",
        "worker",
        "zone",
        "zone_rule",
    ],
)

# Apart, so that the SDK does not need its library.
tc_library(
    name = "json",
    linkopts = ["-lyajl"],
    modules = ["json"],
    deps = [":base"],
)

filegroup(
    name = "public_headers",
    srcs = glob(["include/timecrypt/*.h"]),
)

tc_test(
    name = "base_test",
    size = "small",
    srcs = glob(["*_test.c"]),
    linkopts = ["-lcrypto"],
    deps = [
        ":json",
        "//tests/support:check",
    ],
)

filegroup(
    name = "sources",
    srcs = glob([
        "*.c",
        "**/*.h",
    ]),
    visibility = ["//client/device:__pkg__"],
)
