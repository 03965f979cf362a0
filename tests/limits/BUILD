load("//tests/e2e:defs.bzl", "e2e_test")
load("//tools:defs.bzl", "tc_test")

# Each stated limit under a cap on memory. ./dev test-limits adds the heavy ones.

[e2e_test(
    name = subject + suffix,
    timeout = timeout,
    cases = [cases],
    data = [
        "capped.py",
        "//tests/e2e:wire.py",
        "//tests/gateway:rig.py",
    ],
    file = subject + "_test.py",
    tags = ["unsanitized"] + tags,
) for subject in [
    "cli",
    "gateway",
    "server",
] for suffix, cases, timeout, tags in [
    ("_test", "Quick", "moderate", []),
    ("_heavy_test", "Heavy", "eternal", ["manual"]),
]]

ONLY_HEAVY = [
    "connections",
    "files",
    "inference",
    "people",
    "promql",
    "streams",
]

[e2e_test(
    name = subject + "_heavy_test",
    timeout = "eternal",
    cases = ["Heavy"],
    data = [
        "capped.py",
        "gateway_test.py",
        "//tests/e2e:wire.py",
        "//tests/gateway:rig.py",
    ],
    file = subject + "_test.py",
    tags = [
        "manual",
        "unsanitized",
    ],
) for subject in ONLY_HEAVY]

tc_test(
    name = "keys_heavy_test",
    timeout = "long",
    srcs = [
        "keys_test.c",
        "//tests/sdk:fixture.h",
    ],
    tags = ["manual"],
    deps = ["//tests/support:service"],
)

tc_test(
    name = "device_heavy_test",
    timeout = "long",
    srcs = [
        "device_test.c",
        "//tests/device:rig.c",
        "//tests/device:rig.h",
        "//tests/sdk:fixture.h",
    ],
    tags = ["manual"],
    deps = [
        "//client/device",
        "//tests/device:flash",
        "//tests/support:service",
    ],
)

test_suite(
    name = "every_limit",
    tags = ["manual"],
    tests = [
        ":device_heavy_test",
        ":keys_heavy_test",
        "//tests/cluster:damage_heavy_test",
    ] + [subject + "_heavy_test" for subject in ONLY_HEAVY] + [subject + suffix for subject in [
        "cli",
        "gateway",
        "server",
    ] for suffix in [
        "_test",
        "_heavy_test",
    ]],
)
