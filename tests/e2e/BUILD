load(":defs.bzl", "e2e_test")

exports_files([
    "harness.py",
    "run.sh",
])

e2e_test(name = "cases_test")
