load("//tests/e2e:defs.bzl", "e2e_test")
load("//tools:defs.bzl", "tc_plain_test")

# Many threads at once, above all for --config=tsan.

tc_plain_test(
    name = "handles_test",
    size = "medium",
    srcs = ["handles_test.c"],
    tags = ["tsan"],
    deps = [
        "//client:timecrypt",
        "//server:frontend",
        "//server:node",
    ],
)

e2e_test(
    name = "gateway_test",
    data = ["//tests/gateway:rig.py"],
    env = {"PYTHONPATH": "tests/gateway"},
    tags = [
        "tsan",
        "tsan_only",
        "unsanitized",
    ],
)
