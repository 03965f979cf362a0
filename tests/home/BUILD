load("//tools:defs.bzl", "tc_test")

# A home whose files are damaged. tests/e2e/home_damage_test.py has what the commands then say.

tc_test(
    name = "home_test",
    size = "medium",
    srcs = [
        "anchor_loss_test.c",
        "every_file_test.c",
        "homes.c",
        "homes.h",
    ],
    deps = ["//tests/support:service"],
)
