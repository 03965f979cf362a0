load("//tools:defs.bzl", "tc_library")

package(default_visibility = ["//visibility:public"])

tc_library(
    name = "port",
    hdrs = ["timecrypt_port.h"],
)

# Freestanding, with crypto/lms_hash.c and crypto/lms_key.c.
tc_library(
    name = "coupons",
    modules = [
        "coupon_layout",
        "coupons",
    ],
    deps = [
        ":port",
        "//crypto:secret",
    ],
)

tc_library(
    name = "coupon_image",
    modules = ["coupon_image"],
    deps = [":coupons"],
)
