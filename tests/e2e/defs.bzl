"""The rule for end-to-end tests."""

def e2e_test(name, data = [], **kwargs):
    """Runs the unittest file NAME.py, which can import harness.py, against the built binaries."""
    native.sh_test(
        name = name,
        srcs = ["//tests/e2e:run.sh"],
        args = ["$(rootpath %s.py)" % name],
        data = data + [
            name + ".py",
            "//client/cli:timecrypt",
            "//server:timecryptd",
            "//tests/e2e:harness.py",
        ],
        **kwargs
    )
