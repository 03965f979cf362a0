load("//tests/e2e:defs.bzl", "e2e_test")

# What an operator of a single node meets and does.

exports_files(["harm.py"])

[e2e_test(
    name = name,
    data = ["harm.py"],
    env = {"PYTHONPATH": "tests/e2e"},
) for name in [
    "damage_test",
    "owners_test",
    "upkeep_test",
]]
