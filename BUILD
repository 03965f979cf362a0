INSTALLED = [
    "LICENSE",
    "THIRD_PARTY_NOTICES.md",
    "//bench/load:timecrypt-bench",
    "//client:headers",
    "//client:libtimecrypt.a",
    "//client:libtimecrypt.so",
    "//client:timecrypt.pc.in",
    "//client/cli:timecrypt",
    "//client/python:package",
    "//proto:protos",
    "//server:timecryptd",
]

# Everything that ./dev install puts under a prefix.
genrule(
    name = "prefix",
    srcs = INSTALLED + [
        "//client/device:firmware_sources",
        "//deploy/packaging:describe",
        "//deploy/packaging:manual",
        "//tools:firmware_sources.sh",
    ],
    outs = ["prefix.tar"],
    cmd = "$(location //deploy/packaging:prefix.sh) $@ $(location //deploy/packaging:describe) " +
          " ".join(["$(locations %s)" % label for label in INSTALLED]),
    tools = ["//deploy/packaging:prefix.sh"],
    visibility = ["//tests:__subpackages__"],
)

exports_files(["README.md"])
