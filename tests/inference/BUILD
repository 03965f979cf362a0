load("//tests/e2e:defs.bzl", "e2e_test")
load("//tools:defs.bzl", "tc_binary")

SHARED = [
    "reference.py",
    "running.py",
]

ENV = {"PYTHONPATH": "tests/e2e"}

e2e_test(
    name = "infer_test",
    data = SHARED + [
        "//tests/e2e:cluster.py",
        "//tests/e2e:proxy.py",
        "//tests/e2e:wire.py",
    ],
    env = ENV,
    tags = ["tsan"],
)

e2e_test(
    name = "onnx_test",
    data = SHARED,
    env = ENV,
)

tc_binary(
    name = "ciphertexts",
    testonly = True,
    srcs = ["ciphertexts.c"],
    deps = ["//crypto/secret"],
)

e2e_test(
    name = "seal_test",
    data = [
        "seal.js",
        ":ciphertexts",
    ],
    env = ENV,
    tags = ["unsanitized"],
)
