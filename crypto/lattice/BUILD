load("//tools:defs.bzl", "tc_library", "tc_test")

# The arithmetic of encrypted inference. It holds no key, so a server may link it.
tc_library(
    name = "lattice",
    srcs = [
        "ntt_template.h",
        "ring_avx2.c",
        "ring_ifma.c",
        "ring_internal.h",
        "ring_portable.c",
    ],
    copts = ["-O3"],
    modules = [
        "packing",
        "product",
        "residues",
        "ring",
    ],
    visibility = ["//visibility:public"],
    deps = ["//base"],
)

tc_test(
    name = "lattice_test",
    size = "small",
    srcs = glob(["*_test.c"]),
    deps = [
        ":lattice",
        "//tests/support:check",
    ],
)
