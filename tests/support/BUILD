load("//tools:defs.bzl", "tc_library")

package(default_visibility = ["//visibility:public"])

tc_library(
    name = "check",
    modules = ["check"],
    deps = ["//base"],
)
