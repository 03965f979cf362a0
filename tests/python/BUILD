# All but the last hold the reader in Python to the real programs, or to the specifications' vectors.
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

[
    e2e_test(
        name = name,
        size = "small",
        data = [
            "pages.py",
            "support.py",
            "//client/python",
            "//docs:inference-specification.md",
            "//docs:specification.md",
        ],
        tags = ["unsanitized"],
    )
    for name in [
        "dump_vectors_test",
        "encoding_vectors_test",
        "inference_vectors_test",
        "rotation_vectors_test",
        "vectors_test",
    ]
]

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
