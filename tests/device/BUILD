load("//tests/e2e:defs.bzl", "e2e_test")
load("//tools:defs.bzl", "tc_library", "tc_test")

exports_files([
    "rig.c",
    "rig.h",
])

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
    name = "device_test",
    size = "medium",
    srcs = [
        "relay_test.c",
        "rig.c",
        "rig.h",
        "writer_test.c",
        "//tests/sdk:fixture.h",
    ],
    deps = [
        ":flash",
        "//client/device",
        "//tests/support:service",
    ],
)

e2e_test(
    name = "firmware_test",
    data = [
        "//client/device:firmware_sources",
        "//tests/frozen:release.py",
        "//tests/frozen:releases",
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
        "//client/device:coupons",
    ],
)
