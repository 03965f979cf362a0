load("//tools:defs.bzl", "tc_library")

tc_library(
    name = "exports",
    srcs = ["parts.c"],
    linkopts = [
        "-larchive",
        "-lexpat",
        "-lyajl",
    ],
    modules = [
        "annotated_csv",
        "apple_health",
        "file_format",
        "green_button",
        "influx_dump",
        "json_records",
        "json_table",
        "json_walk",
        "message",
        "nem12",
        "prometheus_json",
        "reading",
        "sheet",
        "transcript",
        "workbook",
        "xml",
        "zip",
    ],
    visibility = [
        "//client:__subpackages__",
        "//tests/fuzz:__pkg__",
    ],
    deps = ["//client/formats"],
)
