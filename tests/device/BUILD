load("//tools:defs.bzl", "tc_library", "tc_test")

tc_library(
    name = "flash",
    modules = ["flash"],
    visibility = ["//visibility:public"],
    deps = [
        "//client/device:port",
        "//tests/support:check",
    ],
)

tc_test(
    name = "coupons_test",
    size = "small",
    srcs = [
        "coupon_cuts_test.c",
        "coupon_rig.c",
        "coupon_rig.h",
        "coupons_test.c",
    ],
    linkopts = ["-Wl,--wrap=tc_sha256"],
    deps = [
        ":flash",
        "//client/device:coupon_image",
    ],
)
