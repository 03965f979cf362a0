load("//tools:defs.bzl", "tc_library", "tc_test")

package(default_visibility = [
    "//server:__subpackages__",
    "//tests:__subpackages__",
])

tc_library(
    name = "observe",
    linkopts = ["-lmicrohttpd"],
    modules = [
        "log",
        "monitor",
    ],
    deps = ["//base"],
)

tc_test(
    name = "observe_test",
    size = "small",
    srcs = glob(["*_test.c"]),
    deps = [
        ":observe",
        "//tests/support:check",
    ],
)
