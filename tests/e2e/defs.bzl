"""The rule for end-to-end tests."""

def e2e_test(name, data = [], file = None, cases = [], **kwargs):
    """Runs a unittest file, which can import harness.py, against the built binaries.

    The file is NAME.py by default. `cases` are the classes to run, if not all.
    """
    file = file or name + ".py"
    native.sh_test(
        name = name,
        srcs = ["//tests/e2e:run.sh"],
        args = ["$(rootpath %s)" % file] + cases,
        data = data + [
            file,
            "//client/cli:timecrypt",
            "//server:timecryptd",
            "//tests/e2e:harness.py",
        ],
        **kwargs
    )
