# What ./dev install and ./dev demo deliver.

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
