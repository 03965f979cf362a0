# The first three hold the reader in Python, and so the specification, to the real programs.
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
    name = "key_log_test",
    size = "small",
    data = [
        "support.py",
        "//client/python",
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

# The package on libtimecrypt, as it is installed.
e2e_test(
    name = "package_test",
    data = [
        "//:prefix",
        "//client:flat_header",
        "//client/python:package/pyproject.toml",
        "//deploy/packaging:wheel.sh",
        "//docs:python.md",
    ],
    env = {"PYTHONPATH": "tests/e2e"},
    tags = [
        "no_coverage",
        "unsanitized",
    ],
)
