load("//tests/e2e:defs.bzl", "e2e_test")

# Each folder holds what one release wrote and promised. Nothing in one is ever changed.
filegroup(
    name = "releases",
    srcs = glob(["releases/**"]),
    visibility = ["//tests:__subpackages__"],
)

exports_files(["release.py"])

e2e_test(
    name = "data_test",
    data = [
        "release.py",
        "stored.py",
        ":releases",
        "//tests/e2e:cluster.py",
        "//tests/gateway:rig.py",
    ],
)

e2e_test(
    name = "tables_test",
    data = [
        "release.py",
        "stored.py",
        ":releases",
        "//tests/gateway:rig.py",
    ],
)

e2e_test(
    name = "interface_test",
    data = [
        "interface.py",
        "names.py",
        "release.py",
        ":releases",
        "//bench/load:timecrypt-bench",
        "//client:flat_header",
        "//client:libtimecrypt.so",
        "//client/device:firmware_sources",
        "//client/gateway:routes.c",
        "//client/python:package",
        "//proto:protos",
        "//tests/e2e:cluster.py",
        "//tests/gateway:rig.py",
    ],
    tags = ["unsanitized"],
)
