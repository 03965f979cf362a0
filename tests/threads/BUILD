load("//tests/e2e:defs.bzl", "e2e_test")
load("//tools:defs.bzl", "tc_plain_test")

# Many threads at once, for --config=tsan.
TAGS = [
    "tsan",
    "tsan_only",
    "unsanitized",
]

tc_plain_test(
    name = "handles_test",
    size = "medium",
    srcs = ["handles_test.c"],
    tags = TAGS,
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
    tags = TAGS,
)
