load("//tools:defs.bzl", "tc_binary", "tc_library", "tc_test")
load(":plant.bzl", "planted_bug")

# Each program adds a machine: the real one, or one with a planted bug.
tc_library(
    name = "sim",
    srcs = [
        "clients.c",
        "disk.c",
        "etcd.c",
        "events.c",
        "faults.c",
        "goals.c",
        "model.c",
        "network.c",
        "node.c",
    ],
    hdrs = ["counts.h"],
    modules = [
        "schedule",
        "world",
    ],
    deps = ["//server/replication:types"],
)

REAL = [
    ":sim",
    "//server/replication",
]

tc_binary(
    name = "replay",
    srcs = ["replay.c"],
    deps = REAL,
)

tc_test(
    name = "schedule_test",
    srcs = ["schedule_test.c"],
    deps = REAL,
)

tc_test(
    name = "script_test",
    size = "small",
    srcs = ["script_test.c"],
    deps = REAL,
)

planted_bug(
    name = "acknowledges_early",
    file = "primary.c",
    edits = ["s/if (is_awaited(r, p)) {/if (false) {/"],
)

planted_bug(
    name = "promotes_a_stale_member",
    file = "follower.c",
    edits = [
        "s/else if (tc_members_has(&config->in_sync,/else if (tc_members_has(\\&config->target,/",
        "s/next.primary = r->self;/& tc_members_add(\\&next.in_sync, r->self);/",
    ],
)

planted_bug(
    name = "skips_the_fence",
    file = "primary.c",
    edits = ["s/&& others_are_level(r))/\\&\\& (others_are_level(r) || true))/"],
)

planted_bug(
    name = "ignores_an_ambiguous_swap",
    file = "membership.c",
    edits = ["/tc_members_add(&r->proposed,/d"],
)

planted_bug(
    name = "reads_unconfirmed",
    file = "primary.c",
    edits = ["s/p->round < round/& \\&\\& false/"],
)

planted_bug(
    name = "drops_on_a_stale_config",
    file = "follower.c",
    edits = ["s/ || config->number < copy.config_number//"],
)

planted_bug(
    name = "trusts_a_diverged_tail",
    file = "peer.c",
    edits = ["s/position_at(r, last.seq).term == last.term/true/"],
)

planted_bug(
    name = "copies_an_uncommitted_tail",
    file = "peer.c",
    edits = ["s/ && seq >= r->inherited_seq//"],
)
