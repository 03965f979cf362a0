load("//tools:defs.bzl", "tc_library")

package(default_visibility = [
    "//bench:__subpackages__",
    "//tests:__subpackages__",
])

tc_library(
    name = "driver",
    modules = ["driver"],
    deps = [
        "//base",
        "//client:timecrypt",
    ],
)

tc_library(
    name = "walk",
    linkopts = ["-lm"],
    modules = ["walk"],
    deps = ["//base"],
)
