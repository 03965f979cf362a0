#include "crypto/history.h"

static size_t peak_count(uint64_t leaves)
{
    return (size_t)__builtin_popcountll(leaves);
}

static tc_hash parent(const void *left, const void *right)
{
    return TC_HASH("timecrypt v1 history node", tc_bytes_at(left, sizeof(tc_hash)),
                   tc_bytes_at(right, sizeof(tc_hash)));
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
                         tc_bytes proof)
{
    if (leaf >= history->leaves) {
        return false;
    }
    unsigned length = tc_history_proof_length(history->leaves, leaf);
    if (proof.len != length * sizeof(tc_hash)) {
        return false;
    }
    tc_hash node = *hash;
    for (unsigned level = 0; level < length; level++) {
        const uint8_t *sibling = proof.data + level * sizeof(tc_hash);
        node = leaf >> level & 1 ? parent(sibling, &node) : parent(&node, sibling);
    }
    return TC_SAME(node, history->peaks[peak_count(history->leaves >> length) - 1]);
}
