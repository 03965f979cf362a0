load("//tools:defs.bzl", "COPTS", "tc_binary", "tc_library")

# Each has a STAND_IN.
REPLACED = [
    "fdatasync",
    "fsync",
    "rocksdb_writeoptions_set_sync",
    "tc_box_open",
    "tc_call_check_size",
    "tc_call_drop_message",
    "tc_call_expect_one_reply",
    "tc_call_forget_heard",
    "tc_call_free",
    "tc_call_heard",
    "tc_call_hold",
    "tc_call_receive",
    "tc_call_rest",
    "tc_call_send",
    "tc_call_set_header",
    "tc_call_set_timeout",
    "tc_call_start",
    "tc_call_wake",
    "tc_channel_close",
    "tc_channel_is_connecting",
    "tc_channel_open",
    "tc_channel_open_etcd",
    "tc_clock_monotonic_ms",
    "tc_clock_now_ns",
    "tc_clock_sleep_ms",
    "tc_write_queue_send",
    "tc_write_queue_settle",
    "tc_heac_decrypt",
    "tc_http_body",
    "tc_http_header",
    "tc_http_parameter",
    "tc_http_parameter_at",
    "tc_pages_take",
    "tc_state_verify",
    "tc_unseal",
    "tc_unseal_salted",
]

genrule(
    name = "model",
    srcs = [
        "model.txtpb",
        "//proto:onnx.proto",
    ],
    outs = ["model.c"],
    cmd = """{
        echo '#include <stddef.h>'
        echo 'const unsigned char fuzz_model[] = {'
        protoc-c --encode=onnx.Model $(location //proto:onnx.proto) <$(location model.txtpb) |
            od -An -v -tu1 | sed 's/[0-9]\\+/&,/g'
        echo '};'
        echo 'const size_t fuzz_model_len = sizeof fuzz_model;'
    } >$@""",
)

tc_library(
    name = "targets",
    testonly = True,
    srcs = [
        "cluster.c",
        "cohort.c",
        "core.c",
        "device.c",
        "etcd.c",
        "exports.c",
        "files.c",
        "gateway.c",
        "home.c",
        "model.c",
        "models.c",
        "requests.c",
        "streams.c",
        "text.c",
    ],
    # Optimising would double the time that these take to build, and they do little of the work.
    copts = ["-O0"],
    linkopts = ["-Wl,--wrap=" + name for name in REPLACED],
    modules = [
        "forge",
        "fuzz",
        "machine",
        "wire",
        "world",
    ],
    deps = [
        "//client/device",
        "//client/gateway",
        "//client/import",
        "//client/sdk",
        "//server/backup",
        "//server/storage_node",
    ],
    alwayslink = True,
)

cc_test(
    name = "quick_test",
    size = "small",
    srcs = ["quick_test.c"],
    copts = COPTS,
    deps = [":targets"],
)

# Needs --config=fuzz.
tc_binary(
    name = "fuzzer",
    testonly = True,
    srcs = ["libfuzzer.c"],
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [":targets"],
)
