/* A grant's size and a reader's time for each key, by the length of the granted range. */
#include "bench/experiments/experiment.h"
#include "crypto/secret/treekd.h"
#include "proto/api/structs.h"

enum {
    GRANTS = 1000,
    KEYS = 1 << 20
};

static tc_block key_of(tc_tree *tree, int64_t window)
{
    tc_block key;
    if (!tc_tree_key(tree, window, TC_KEY_BOUNDARY, &key)) {
        tc_driver_fail("a grant lacks one of its keys");
    }
    return key;
}

/* The reader must get the owner's keys, and none beyond either end. */
static void check_grant(tc_tree *owner, tc_tree *reader, tc_range windows)
{
    tc_block key;
    if (!TC_SAME(key_of(owner, windows.from), key_of(reader, windows.from)) ||
        !TC_SAME(key_of(owner, windows.to - 1), key_of(reader, windows.to - 1)) ||
        tc_tree_key(reader, windows.from - 1, TC_KEY_BOUNDARY, &key) ||
        tc_tree_key(reader, windows.to, TC_KEY_BOUNDARY, &key)) {
        tc_driver_fail("a grant opens the wrong keys");
    }
}

static double key_ns(tc_tree *tree, int64_t from, uint64_t length, size_t keys, bool is_random)
{
    uint64_t random = 1;
    double start = tc_driver_seconds();
    for (uint64_t i = 0; i < keys; i++) {
        key_of(tree, from + (int64_t)((is_random ? tc_splitmix(&random) : i) & (length - 1)));
    }
    return (tc_driver_seconds() - start) * 1e9 / (double)keys;
}

void tc_experiment_keys(const tc_experiment_setup *setup)
{
    tc_tree_node root = {.height = TC_TREE_HEIGHT}, cover[TC_TREE_MAX_COVER];
    tc_tree owner, reader;
    tc_random(&root.key, sizeof root.key);
    tc_tree_init(&owner, &root, 1);
    uint64_t random = 1;
    for (int bits = 5; bits <= 30; bits += 5) {
        int64_t length = INT64_C(1) << bits, from = 0;
        size_t nodes = 0, count;
        for (int i = 0; i < GRANTS; i++) {
            from = (int64_t)(tc_splitmix(&random) >> 24);
            TC_ASSERT(tc_tree_cover(&owner, (tc_range){from, from + length}, cover, &count));
            tc_tree_init(&reader, cover, count);
            check_grant(&owner, &reader, (tc_range){from, from + length});
            nodes += count;
        }
        size_t keys = tc_experiment_scaled(setup, KEYS);
        tc_experiment_report((double)nodes / GRANTS * sizeof(tc_block), "grant_key_bytes_2p%d",
                             bits);
        tc_experiment_report(key_ns(&reader, from, (uint64_t)length, keys, false),
                             "key_sequential_2p%d_ns", bits);
        tc_experiment_report(key_ns(&reader, from, (uint64_t)length, keys, true),
                             "key_random_2p%d_ns", bits);
    }
}
