"""Plants a bug in a copy of the machine, and tests that the simulator catches it."""

load("//tools:defs.bzl", "tc_test")

MACHINE = ["follower.c", "membership.c", "peer.c", "primary.c", "replica.c"]

def planted_bug(name, file, edits):
    """Each of `edits` is a sed command. The build fails if one no longer changes `file`."""
    steps = ["cp $< $@ && chmod u+w $@"]
    for edit in edits:
        steps.append(
            ("sed '{edit}' $@ > $@.new && if cmp -s $@ $@.new; then " +
             "echo 'no longer applies to {file}: {edit}' >&2; exit 1; fi && mv $@.new $@")
                .format(edit = edit, file = file),
        )
    native.genrule(
        name = name + "_source",
        srcs = ["//server/replication:" + file],
        outs = [name + ".c"],
        cmd = " && ".join(steps),
    )
    tc_test(
        name = name + "_test",
        size = "small",
        srcs = ["planted_test.c", name + ".c", "//server/replication:replica_state.h"] +
               ["//server/replication:" + other for other in MACHINE if other != file],
        deps = [":sim"],
    )
