#include "crypto/public/history.h"
#include "base/cursor.h"

static size_t peak_count(uint64_t leaves)
{
    return (size_t)__builtin_popcountll(leaves);
}

enum {
    MARK_BYTES = 8
};

void tc_history_mark(tc_hash *leaf)
{
    memset(leaf->bytes, 0, MARK_BYTES);
}

bool tc_history_is_marked(const tc_hash *node)
{
    return tc_load_u64(node->bytes) == 0;
}

static tc_hash parent(const tc_hash *left, const tc_hash *right)
{
    tc_hash node = TC_HASH("timecrypt v1 history node", TC_BYTES_OF(*left), TC_BYTES_OF(*right));
    if (tc_history_is_marked(left) && tc_history_is_marked(right)) {
        tc_history_mark(&node);
    }
    return node;
}

bool tc_history_load(uint64_t leaves, tc_bytes peaks, tc_history *history)
{
    if (leaves > INT64_MAX || peaks.len != peak_count(leaves) * sizeof(tc_hash)) {
        return false;
    }
    history->leaves = leaves;
    if (peaks.len > 0) {
        memcpy(history->peaks, peaks.data, peaks.len);
    }
    return true;
}

tc_bytes tc_history_peaks(const tc_history *history)
{
    return tc_bytes_at(history->peaks, peak_count(history->leaves) * sizeof(tc_hash));
}

tc_hash tc_history_root(const tc_history *history)
{
    return TC_HASH("timecrypt v1 history", TC_U64_PART(history->leaves), tc_history_peaks(history));
}

size_t tc_history_append(tc_history *history, const tc_hash *leaf, tc_hash made[TC_HISTORY_LEVELS])
{
    size_t peaks = peak_count(history->leaves), level = 0;
    made[0] = *leaf;
    for (; history->leaves >> level & 1; level++) {
        made[level + 1] = parent(&history->peaks[--peaks], &made[level]);
    }
    history->peaks[peaks] = made[level];
    history->leaves++;
    return level + 1;
}

unsigned tc_history_proof_length(uint64_t leaves, uint64_t leaf)
{
    TC_ASSERT(leaf < leaves);
    return 63 - (unsigned)__builtin_clzll(leaves ^ leaf);
}

bool tc_history_contains(const tc_history *history, uint64_t leaf, const tc_hash *hash,
                         tc_bytes proof, tc_history_context *context)
{
    if (leaf >= history->leaves) {
        return false;
    }
    unsigned length = tc_history_proof_length(history->leaves, leaf);
    if (proof.len != length * sizeof(tc_hash)) {
        return false;
    }
    /* The peaks of the earlier leaves are the peaks before the leaf's, and then its left siblings
     * from the top down. */
    size_t peak = peak_count(history->leaves >> length) - 1, earlier = peak_count(leaf);
    context->before.leaves = leaf;
    memcpy(context->before.peaks, history->peaks, peak * sizeof(tc_hash));
    context->only_marked_after = true;
    for (size_t i = peak + 1; i < peak_count(history->leaves); i++) {
        context->only_marked_after &= tc_history_is_marked(&history->peaks[i]);
    }
    tc_hash node = *hash;
    for (unsigned level = 0; level < length; level++) {
        tc_hash sibling;
        memcpy(&sibling, proof.data + level * sizeof sibling, sizeof sibling);
        if (leaf >> level & 1) {
            context->before.peaks[--earlier] = sibling;
            node = parent(&sibling, &node);
        } else {
            context->only_marked_after &= tc_history_is_marked(&sibling);
            node = parent(&node, &sibling);
        }
        if (tc_history_is_marked(&node) && !tc_history_is_marked(hash)) {
            return false;
        }
    }
    return TC_SAME(node, history->peaks[peak]);
}

tc_hash tc_history_leaf(const tc_history_place *last)
{
    if (!tc_history_has_session(last)) {
        return last->hash;
    }
    tc_hash leaf = TC_HASH("timecrypt v1 session leaf", TC_BYTES_OF(last->session),
                           TC_U64_PART(last->version), TC_BYTES_OF(last->hash));
    if (tc_history_is_marked(&last->hash)) {
        tc_history_mark(&leaf);
    }
    return leaf;
}

bool tc_history_shares_session(const tc_history_place *earlier, const tc_history_place *later)
{
    return tc_history_has_session(earlier) && TC_SAME(earlier->session, later->session) &&
           earlier->leaves == later->leaves && earlier->version < later->version &&
           !tc_history_is_marked(&earlier->hash) && !tc_history_is_marked(&later->hash);
}

bool tc_history_descends(const tc_history_place *earlier, const tc_history_place *later,
                         const tc_history *before, tc_bytes proof, tc_history_context *context)
{
    if (earlier->leaves == later->leaves) {
        *context = (tc_history_context){*before, false};
        return proof.len == 0 && tc_history_shares_session(earlier, later);
    }
    tc_history_place last = *earlier;
    tc_cursor in = tc_cursor_over(proof);
    if (tc_history_has_session(earlier)) {
        last.version = tc_cursor_u64(&in);
        TC_CURSOR_INTO(&in, last.hash);
    }
    bool is_last = last.version == earlier->version && TC_SAME(last.hash, earlier->hash);
    tc_hash leaf = tc_history_leaf(&last);
    if (in.failed || !(is_last || tc_history_shares_session(earlier, &last)) ||
        last.version >= later->version ||
        !tc_history_contains(before, last.leaves, &leaf, in.rest, context)) {
        return false;
    }
    context->only_marked_after &= is_last;
    return true;
}
