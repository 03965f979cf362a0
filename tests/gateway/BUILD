load("//tests/e2e:defs.bzl", "e2e_test")

exports_files(["rig.py"])

[e2e_test(
    name = name,
    data = [
        "remote.py",
        "rig.py",
    ],
    tags = ["tsan"],
) for name in [
    "guard_test",
    "monitor_test",
    "prometheus_test",
    "spool_test",
    "text_test",
    "tokens_test",
    "write_test",
]]

e2e_test(
    name = "connections_test",
    data = ["rig.py"],
)

e2e_test(
    name = "damage_test",
    data = [
        "damaging_proxy.py",
        "rig.py",
        "//tests/e2e:proxy.py",
        "//tests/e2e:wire.py",
    ],
)

e2e_test(
    name = "broken_test",
    data = [
        "rig.py",
        "//tests/support:spoiler",
    ],
)

e2e_test(
    name = "many_streams_test",
    data = ["rig.py"],
    tags = [
        "slow_under_tsan",
        "tsan",
    ],
)

e2e_test(
    name = "dashboard_test",
    data = [
        "browser.py",
        "rig.py",
        "//tests/support:lying_server",
    ],
)

e2e_test(
    name = "dashboard_use_test",
    data = [
        "browser.py",
        "rig.py",
    ],
)

e2e_test(
    name = "dashboard_sharing_test",
    data = [
        "browser.py",
        "rig.py",
    ],
    tags = ["tsan"],
)

e2e_test(
    name = "influxql_test",
    data = [
        "influxd.py",
        "influxql_cases.py",
        "rig.py",
    ],
)

e2e_test(
    name = "promql_test",
    data = [
        "promql_cases.test",
        "promql_script.py",
        "remote.py",
        "rig.py",
    ],
)

e2e_test(
    name = "moving_test",
    data = [
        "influxd.py",
        "rig.py",
    ],
)
