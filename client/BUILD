load("//tools:defs.bzl", "tc_binary", "tc_library", "tc_static_library")

package(default_visibility = ["//visibility:public"])

exports_files([
    "include/timecrypt/schemes.h",
    "timecrypt.pc.in",
])

filegroup(
    name = "headers",
    srcs = glob(["include/**/*.h"]) + ["//base:public_headers"],
)

# The public headers as one text, in the order in which a compiler reads them.
genrule(
    name = "flat_header",
    srcs = [":headers"],
    outs = ["flat/timecrypt.h"],
    cmd = "$(location flatten.sh) $(SRCS) >$@",
    tools = ["flatten.sh"],
)

tc_library(
    name = "header",
    hdrs = glob(["include/**/*.h"]),
    includes = ["include"],
    deps = ["//base"],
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
