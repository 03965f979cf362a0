# Holds the Python client, and so the specification that it was written from, to the real programs.
load("//tests/e2e:defs.bzl", "e2e_test")

e2e_test(
    name = "client_test",
    size = "small",
    data = [
        "support.py",
        "//client/python",
        "//tests/support:lying_server",
    ],
    tags = ["unsanitized"],
)

e2e_test(
    name = "vectors_test",
    size = "small",
    data = [
        "support.py",
        "//client/python",
        "//docs:specification.md",
    ],
    tags = ["unsanitized"],
)
