#include "crypto/public/history.h"

#include "tests/support/check.h"

enum {
    LEAVES = 70,
    LEVELS = 7
};

Test(history, proves_every_leaf_of_every_size_and_nothing_else)
{
    static tc_hash nodes[LEVELS][LEAVES];
    for (size_t level = 0; level < LEVELS; level++) {
        for (size_t i = 0; i < (size_t)LEAVES >> level; i++) {
            nodes[level][i] = level == 0 ? TC_HASH("leaf", TC_U64_PART(i))
                                         : TC_HASH("timecrypt v1 history node",
                                                   tc_bytes_at(&nodes[level - 1][2 * i], 64));
        }
    }
    tc_history history = {0}, loaded;
    tc_history_context context;
    tc_hash roots[LEAVES + 1] = {tc_history_root(&history)};
    for (uint64_t size = 1; size <= LEAVES; size++) {
        tc_hash made[TC_HISTORY_LEVELS], peaks[LEVELS], proof[LEVELS];
        size_t count = tc_history_append(&history, &nodes[0][size - 1], made), peak_count = 0;
        cr_assert_eq(count, (size_t)__builtin_ctzll(size) + 1);
        for (size_t level = LEVELS; level-- > 0;) {
            cr_assert(level >= count || TC_SAME(made[level], nodes[level][(size - 1) >> level]));
            if (size >> level & 1) {
                peaks[peak_count++] = nodes[level][(size >> level) - 1];
            }
        }
        tc_bytes row = tc_bytes_at(peaks, peak_count * 32);
        tc_hash root = tc_history_root(&history),
                wanted = TC_HASH("timecrypt v1 history", TC_U64_PART(size), row);
        cr_assert(TC_SAME(root, wanted));
        roots[size] = root;
        cr_assert_not(tc_history_load(2 * size + 1, row, &loaded));
        cr_assert(tc_history_load(size, row, &loaded));
        for (uint64_t leaf = 0; leaf < size; leaf++) {
            unsigned length = tc_history_proof_length(size, leaf);
            for (unsigned level = 0; level < length; level++) {
                proof[level] = nodes[level][(leaf >> level) ^ 1];
            }
            tc_bytes path = tc_bytes_at(proof, length * 32);
            cr_assert(tc_history_contains(&loaded, leaf, &nodes[0][leaf], path, &context));
            tc_hash before = tc_history_root(&context.before);
            cr_assert(TC_SAME(before, roots[leaf]));
            cr_assert_not(tc_history_contains(&loaded, leaf, &root, path, &context));
            cr_assert_not(tc_history_contains(&loaded, leaf + 1, &nodes[0][leaf], path, &context));
            for (unsigned level = 0; level < length; level++) {
                cr_assert_not(tc_history_contains(&loaded, leaf, &nodes[0][leaf],
                                                  tc_bytes_at(proof, level * 32), &context));
                proof[level].bytes[0] ^= 1;
                cr_assert_not(tc_history_contains(&loaded, leaf, &nodes[0][leaf], path, &context));
                proof[level].bytes[0] ^= 1;
            }
        }
    }
}

/* Of each writer's manifest in a history whose relays' manifests are the set bits of `relays`. */
static void check_marks(unsigned size, unsigned relays)
{
    tc_hash nodes[4][8];
    tc_history history = {0};
    for (unsigned i = 0; i < size; i++) {
        tc_hash leaf = TC_HASH("leaf", TC_U64_PART(i)), made[TC_HISTORY_LEVELS];
        if (relays >> i & 1) {
            tc_history_mark(&leaf);
        }
        for (size_t level = tc_history_append(&history, &leaf, made); level-- > 0;) {
            nodes[level][i >> level] = made[level];
        }
    }
    for (unsigned leaf = 0; leaf < size; leaf++) {
        tc_hash proof[3];
        tc_history_context context;
        unsigned length = tc_history_proof_length(size, leaf);
        for (unsigned level = 0; level < length; level++) {
            proof[level] = nodes[level][(leaf >> level) ^ 1];
        }
        cr_assert(tc_history_contains(&history, leaf, &nodes[0][leaf],
                                      tc_bytes_at(proof, length * sizeof *proof), &context));
        cr_assert_eq(context.only_marked_after,
                     relays >> (leaf + 1) == (1U << (size - leaf - 1)) - 1);
    }
}

Test(history, a_proof_shows_whether_only_relays_have_committed_since)
{
    for (unsigned size = 1; size <= 8; size++) {
        for (unsigned relays = 0; relays < 1U << size; relays++) {
            check_marks(size, relays);
        }
    }
}
