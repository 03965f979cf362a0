package(default_visibility = ["//visibility:public"])

exports_files([
    "deb.sh",
    "prefix.sh",
])

filegroup(
    name = "manual",
    srcs = glob(["manual/*"]),
)
