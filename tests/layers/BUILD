load("//tests/e2e:defs.bzl", "e2e_test")
load(":graph.bzl", "build_graph")

build_graph(
    name = "graph",
    programs = [
        "//client/cli:timecrypt",
        "//server:timecryptd",
    ],
)

e2e_test(
    name = "layers_test",
    size = "small",
    data = [":graph"],
    tags = ["unsanitized"],
)
