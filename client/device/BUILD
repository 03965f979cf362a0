load("//tools:defs.bzl", "tc_library")

package(default_visibility = ["//visibility:public"])

tc_library(
    name = "port",
    hdrs = ["timecrypt_port.h"],
)

# What the SDK needs to provision a device.
tc_library(
    name = "image",
    hdrs = ["image.h"],
    modules = [
        "coupon_image",
        "coupon_layout",
    ],
    deps = [
        ":port",
        "//client:header",
        "//crypto/secret",
    ],
)

# The writer as the tests run it, on the host's primitives. example/Makefile builds it as firmware.
tc_library(
    name = "device",
    testonly = True,
    srcs = [
        "device.c",
        "pads.c",
        "totals.c",
        "window.c",
    ],
    hdrs = [
        "state.h",
        "timecrypt_device.h",
    ],
    modules = [
        "signing",
        "starts",
    ],
    deps = [
        ":coupons",
        "//client/core",
    ],
)

filegroup(
    name = "firmware_sources",
    srcs = glob(["**"]) + [
        "//base:sources",
        "//client:include/timecrypt/schemes.h",
        "//client/core:sources",
        "//crypto/public:sources",
        "//crypto/secret:sources",
        "//proto/api:sources",
    ],
)

tc_library(
    name = "coupons",
    modules = ["coupons"],
    deps = [":image"],
)
