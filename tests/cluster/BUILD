load("//tests/e2e:defs.bzl", "e2e_test")
load("//tools:defs.bzl", "tc_binary")

# Clusters of real processes, with a real etcd.

tc_binary(
    name = "load",
    testonly = True,
    srcs = ["load.c"],
    deps = [
        "//base",
        "//client:timecrypt",
    ],
)

tc_binary(
    name = "flip_bit",
    testonly = True,
    srcs = ["flip_bit.c"],
    deps = ["//storage"],
)

tc_binary(
    name = "freeze.so",
    testonly = True,
    srcs = ["freeze.c"],
    linkshared = True,
)

[e2e_test(
    name = name,
    timeout = "long",
    data = [
        "rig.py",
        ":flip_bit",
        ":freeze.so",
        ":load",
        "//tests/e2e:cluster.py",
    ],
    env = {"PYTHONPATH": "tests/e2e"},
    tags = {
        "failure_test": ["tsan"],
        "membership_test": [
            "slow_under_tsan",
            "tsan",
        ],
    }.get(name, []),
) for name in [
    "disk_test",
    "failure_test",
    "isolated_test",
    "membership_test",
    "service_test",
]]

# ./dev test-limits runs the heavy one.
[e2e_test(
    name = name,
    timeout = "long",
    cases = cases,
    data = [
        "rig.py",
        ":load",
        "//tests/e2e:cluster.py",
        "//tests/operations:harm.py",
    ],
    env = {"PYTHONPATH": "tests/e2e:tests/operations"},
    file = "damage_test.py",
    tags = tags,
    visibility = ["//tests/limits:__pkg__"],
) for name, cases, tags in [
    (
        "damage_test",
        [
            "Quick",
            "LastCopy",
            "UnreadDamage",
        ],
        [
            "slow_under_tsan",
            "tsan",
        ],
    ),
    (
        "damage_heavy_test",
        ["Heavy"],
        ["manual"],
    ),
]]
