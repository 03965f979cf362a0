# A read-only client in Python, which shares no code with the rest: see docs/grpc.md.

genrule(
    name = "messages",
    srcs = ["//proto:protos"],
    outs = ["timecrypt/v1/timecrypt_pb2.py"],
    cmd = "protoc -I proto --python_out=$(RULEDIR) timecrypt/v1/timecrypt.proto",
)

filegroup(
    name = "python",
    srcs = glob(["tcread/*.py"]) + [":messages"],
    visibility = ["//tests/python:__pkg__"],
)

# The package on libtimecrypt: see docs/python.md.
filegroup(
    name = "package",
    srcs = glob(
        ["package/timecrypt/*"],
        exclude = ["package/timecrypt/*.so"],
    ),
    visibility = [
        "//:__pkg__",
        "//tests/frozen:__pkg__",
    ],
)

exports_files(["package/pyproject.toml"])
