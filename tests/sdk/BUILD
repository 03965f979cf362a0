load("//tools:defs.bzl", "tc_test")

# The SDK against a real server in the same process.

exports_files(["fixture.h"])

tc_test(
    name = "model_test",
    size = "medium",
    srcs = [
        "model_test.c",
        "pad_watch.c",
        "pad_watch.h",
    ],
    linkopts = ["-Wl,--wrap=tc_heac_encrypt,--wrap=tc_seal"],
    deps = ["//tests/support:service"],
)

tc_test(
    name = "table_model_test",
    size = "medium",
    srcs = [
        "pad_watch.c",
        "pad_watch.h",
        "table_model.c",
        "table_model.h",
        "table_model_test.c",
    ],
    linkopts = ["-Wl,--wrap=tc_heac_encrypt,--wrap=tc_seal"],
    deps = ["//tests/support:service"],
)

tc_test(
    name = "disk_damage_test",
    size = "medium",
    srcs = [
        "disk_damage_test.c",
        "fixture.h",
    ],
    deps = ["//tests/support:service"],
)

tc_test(
    name = "lying_test",
    size = "medium",
    srcs = [
        "fixture.h",
        "lying_test.c",
        "table_forgery_test.c",
        "table_lying_test.c",
    ],
    deps = ["//tests/support:service"],
)

tc_test(
    name = "secrecy_test",
    size = "medium",
    srcs = [
        "backup.h",
        "eavesdropper.c",
        "eavesdropper.h",
        "fixture.h",
        "secrecy_test.c",
        "table_secrecy_test.c",
    ],
    deps = ["//tests/support:service"],
)

tc_test(
    name = "roles_test",
    size = "medium",
    srcs = [
        "backup.h",
        "eavesdropper.c",
        "eavesdropper.h",
        "fixture.h",
        "insider.c",
        "insider.h",
        "role_play.c",
        "role_play.h",
        "roles_test.c",
    ],
    data = ["//docs:scheme.md"],
    deps = ["//tests/support:service"],
)

tc_test(
    name = "acceptance_test",
    size = "medium",
    srcs = [
        "definition_acceptance_test.c",
        "relay_acceptance_test.c",
        "small_world.c",
        "small_world.h",
    ],
    linkopts = ["-Wl,--wrap=tc_lineage_continues,--wrap=tc_relay_log_continues"],
    deps = ["//tests/support:service"],
)

tc_test(
    name = "attestation_test",
    size = "medium",
    srcs = [
        "audit_test.c",
        "backup.h",
        "fixture.h",
        "forgery_test.c",
        "signed_stream.h",
    ],
    deps = ["//tests/support:service"],
)

tc_test(
    name = "cohort_test",
    size = "medium",
    srcs = [
        "backup.h",
        "cohort_secrecy_test.c",
        "cohort_test.c",
        "fixture.h",
        "study.h",
    ],
    deps = ["//tests/support:service"],
)

tc_test(
    name = "table_backup_test",
    size = "medium",
    srcs = [
        "backup.h",
        "fixture.h",
        "table_backup_test.c",
    ],
    deps = ["//tests/support:service"],
)

tc_test(
    name = "sdk_test",
    size = "medium",
    srcs = [
        "backup.h",
        "fixture.h",
    ] + glob(
        ["*_test.c"],
        exclude = [
            "*_acceptance_test.c",
            "audit_test.c",
            "disk_damage_test.c",
            "forgery_test.c",
            "cohort_*",
            "future_people_test.c",
            "grant_terms_test.c",
            "group_test.c",
            "lying_test.c",
            "model_test.c",
            "roles_test.c",
            "rotation_test.c",
            "secrecy_test.c",
            "table_*",
            "timed_writer_test.c",
        ],
    ),
    deps = ["//tests/support:service"],
)

tc_test(
    name = "keys_test",
    size = "medium",
    srcs = [
        "backup.h",
        "eavesdropper.c",
        "eavesdropper.h",
        "future_people_test.c",
        "grant_terms_test.c",
        "group_test.c",
        "people.c",
        "people.h",
        "rotation_test.c",
        "timed_writer_test.c",
    ],
    deps = ["//tests/support:service"],
)
