# What ./dev install and ./dev demo deliver, and the guides.
load("//tests/e2e:defs.bzl", "e2e_test")

e2e_test(
    name = "guides_test",
    data = ["//docs:guides/%s.md" % name for name in [
        "clinic",
        "meters",
        "monitoring",
    ]],
    env = {"PYTHONPATH": "tests/e2e"},
    tags = ["unsanitized"],
)

sh_test(
    name = "server_has_no_keys_test",
    size = "small",
    srcs = ["server_has_no_keys_test.sh"],
    data = [
        "//client/cli:timecrypt",
        "//server:timecryptd",
    ],
)

sh_test(
    name = "manual_test",
    size = "small",
    srcs = ["manual_test.sh"],
    data = ["//:prefix"],
    tags = ["unsanitized"],
)

sh_test(
    name = "prefix_test",
    size = "small",
    srcs = ["prefix_test.sh"],
    data = [
        "//:prefix",
        "//docs:example.c",
        "//tests/support:lying_server",
        "//tools:demo.sh",
        "//tools:demo_model",
        "//tools:inspect",
    ],
    # The installed static library would need gcov to link.
    tags = ["no_coverage"],
)
