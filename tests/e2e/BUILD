load("//tools:defs.bzl", "tc_binary")
load(":defs.bzl", "e2e_test")

exports_files([
    "cluster.py",
    "harness.py",
    "proxy.py",
    "run.sh",
    "wire.py",
])

tc_binary(
    name = "sync_log.so",
    testonly = True,
    srcs = ["sync_log.c"],
    linkshared = True,
)

e2e_test(name = "audit_test")

e2e_test(
    name = "backup_test",
    data = ["cluster.py"],
    tags = [
        "slow_under_tsan",
        "tsan",
    ],
)

e2e_test(name = "cases_test")

e2e_test(name = "cli_test")

e2e_test(name = "cohort_test")

e2e_test(name = "dialects_test")

e2e_test(name = "pooling_test")

e2e_test(
    name = "durability_test",
    data = [":sync_log.so"],
)

e2e_test(
    name = "home_damage_test",
    data = ["//tests/gateway:rig.py"],
)

e2e_test(name = "identity_test")

e2e_test(
    name = "insiders_test",
    data = ["//tests/support:spoiler"],
)

e2e_test(
    name = "people_test",
    data = ["cluster.py"],
)

e2e_test(
    name = "network_test",
    data = ["wire.py"],
    tags = ["tsan"],
)

e2e_test(
    name = "observe_test",
    tags = ["tsan"],
)

e2e_test(
    name = "overload_test",
    data = ["wire.py"],
)

e2e_test(
    name = "real_files_test",
)

e2e_test(name = "recover_test")

e2e_test(
    name = "server_test",
    data = ["wire.py"],
    tags = ["tsan"],
)

e2e_test(
    name = "statistics_test",
)

e2e_test(
    name = "lying_test",
    data = ["//tests/support:lying_server"],
)

e2e_test(
    name = "decay_test",
    data = ["readings.py"],
)

e2e_test(
    name = "sharing_test",
    data = ["readings.py"],
)

[e2e_test(
    name = name,
    data = ["importing.py"] + glob(["cases/*"]),
) for name in [
    "formats_test",
    "misreads_test",
]]

e2e_test(name = "dump_test")

e2e_test(
    name = "follow_test",
    tags = ["tsan"],
)
