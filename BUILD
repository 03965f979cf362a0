# Everything that ./dev install puts under a prefix.
genrule(
    name = "prefix",
    srcs = [
        "//bench/load:timecrypt-bench",
        "//client:include/timecrypt.h",
        "//client:libtimecrypt.a",
        "//client:libtimecrypt.so",
        "//client:timecrypt.pc.in",
        "//client/cli:timecrypt",
        "//proto:protos",
        "//server:timecryptd",
    ],
    outs = ["prefix.tar"],
    cmd = "$(location //tools:package.sh) $@ $(SRCS)",
    tools = ["//tools:package.sh"],
    visibility = ["//tests:__subpackages__"],
)

exports_files(["README.md"])
