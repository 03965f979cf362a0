load("//tools:defs.bzl", "tc_library")

genrule(
    name = "embedded",
    srcs = glob([
        "page/*.css",
        "page/*.html",
        "page/*.js",
        "page/*.svg",
    ]) + ["//third_party/uplot"],
    outs = ["assets.c"],
    cmd = "$(location embed.sh) $(SRCS) >$@",
    tools = ["embed.sh"],
)

tc_library(
    name = "dashboard",
    srcs = [
        ":embedded",
        "assets.h",
        "chart.c",
        "page.c",
        "people.c",
        "sharing.c",
        "streams.c",
        "streams.h",
    ],
    hdrs = ["dashboard.h"],
    modules = [
        "members",
        "parts",
        "search",
        "steps",
        "totals",
        "view",
    ],
    visibility = ["//client/gateway:__pkg__"],
    deps = [
        "//base",
        "//client/formats",
        "//client/gateway/select",
    ],
)
