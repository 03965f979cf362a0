workspace(name = "timecrypt")

# Bazel would download these three. Local stand-ins keep the build offline, and let Debian's
# Bazel 4.2 and upstream Bazel 6 build the same tree.
[
    local_repository(
        name = name,
        path = "third_party/" + name,
    )
    for name in [
        "remote_coverage_tools",
        "rules_cc",
        "rules_java",
    ]
]
