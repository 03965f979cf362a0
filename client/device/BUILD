load("//tools:defs.bzl", "tc_library")

package(default_visibility = ["//visibility:public"])

tc_library(
    name = "port",
    hdrs = ["timecrypt_port.h"],
)
