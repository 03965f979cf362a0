load("//tests/e2e:defs.bzl", "e2e_test")
load("//tools:defs.bzl", "tc_test")

tc_test(
    name = "parts_test",
    size = "small",
    srcs = [
        "latency_test.c",
        "tape_test.c",
    ],
    deps = ["//bench/load:parts"],
)

PROGRAMS = [
    "//bench/load:timecrypt-bench",
    "//bench/plain:timecrypt-bench",
    "//bench/plain:timecryptd",
]

e2e_test(
    name = "load_test",
    data = PROGRAMS,
    tags = ["tsan"],
)

sh_test(
    name = "plain_test",
    size = "small",
    srcs = ["plain_test.sh"],
    data = PROGRAMS + ["//server:timecryptd"],
)
