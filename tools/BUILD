load(":defs.bzl", "tc_binary")

package(default_visibility = ["//visibility:public"])

exports_files([
    "demo.sh",
    "firmware_sources.sh",
])

tc_binary(
    name = "inspect",
    srcs = ["inspect.c"],
    deps = ["//storage"],
)

sh_binary(
    name = "tsan",
    srcs = ["tsan.sh"],
    data = ["tsan.supp"],
)

genrule(
    name = "demo_model",
    srcs = [
        "demo_model.txtpb",
        "//proto:onnx.proto",
    ],
    outs = ["activity.onnx"],
    cmd = "protoc-c --encode=onnx.Model $(location //proto:onnx.proto) " +
          "<$(location demo_model.txtpb) >$@",
)
