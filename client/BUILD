load("//tools:defs.bzl", "tc_binary", "tc_library", "tc_static_library")

package(default_visibility = ["//visibility:public"])

exports_files([
    "include/timecrypt.h",
    "timecrypt.pc.in",
])

tc_library(
    name = "header",
    hdrs = ["include/timecrypt.h"],
    includes = ["include"],
)

tc_library(
    name = "timecrypt",
    deps = [
        ":header",
        "//client/sdk",
    ],
)

tc_static_library(
    name = "static",
    out = "libtimecrypt.a",
    library = ":timecrypt",
)

# The archive is one object, so naming one symbol links all of it.
tc_binary(
    name = "libtimecrypt.so",
    srcs = [":libtimecrypt.a"],
    linkopts = [
        "-Wl,-soname,libtimecrypt.so.0",
        "-Wl,--undefined=tc_version",
        "-Wl,--no-undefined",
        # Threads keep contexts whose destructors are in this library.
        "-Wl,-z,nodelete",
    ],
    linkshared = True,
    deps = [":timecrypt"],
)
