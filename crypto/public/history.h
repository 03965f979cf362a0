/* history: the append-only Merkle tree of a stream's manifests.
 *
 * A leaf stands for a *writer session*: consecutive manifests that one writer signed, each on top
 * of its own last one. It is added by the first manifest of the next session. A session's name is
 * hash("timecrypt v1 session", signer | random id), and its leaf is
 *
 *   hash("timecrypt v1 session leaf", name | u64 its last version | its last manifest's hash)
 *
 * A manifest that names no session, as in stream format 1, is one by itself, and its leaf is its
 * hash.
 *
 * A tree of n leaves is a row of perfect
 * trees, one for each set bit of n, whose roots are its peaks, largest first.
 *
 *   node = hash("timecrypt v1 history node", left | right)
 *   root = hash("timecrypt v1 history", u64 n | peaks)
 *
 * A proof for a leaf is the siblings on the way up to its peak. That for a named session starts
 * with its u64 last version and its last hash.
 *
 * In stream format 2 the leaf of a relay's manifest is *marked*: its first 8 bytes are zero. So is
 * the parent of two marked nodes. No proof leads from an unmarked leaf through a marked node, so a
 * marked node shows, without its leaves, that no writer's manifest lies under it. */
#ifndef TC_CRYPTO_PUBLIC_HISTORY_H
#define TC_CRYPTO_PUBLIC_HISTORY_H

#include "crypto/public/hash.h"

enum {
    TC_HISTORY_LEVELS = 64
};

typedef struct {
    uint64_t leaves;
    tc_hash peaks[TC_HISTORY_LEVELS];
} tc_history;

/* False unless there is one peak for each set bit of `leaves`. */
TC_MUST_CHECK bool tc_history_load(uint64_t leaves, tc_bytes peaks, tc_history *history);
tc_bytes tc_history_peaks(const tc_history *history);
tc_hash tc_history_root(const tc_history *history);

/* Adds a leaf. Sets made[level] to the node that this completes at each level, from the leaf up,
 * and returns how many there are. */
size_t tc_history_append(tc_history *history, const tc_hash *leaf, tc_hash made[TC_HISTORY_LEVELS]);

/* How many siblings prove a leaf; the one at each level is node (leaf >> level) ^ 1. */
unsigned tc_history_proof_length(uint64_t leaves, uint64_t leaf);

void tc_history_mark(tc_hash *leaf);
bool tc_history_is_marked(const tc_hash *node);

/* What a valid proof of one leaf shows of the others. */
typedef struct {
    tc_history before;      /* the tree of the earlier leaves */
    bool only_marked_after; /* every later leaf is a relay's */
} tc_history_context;

/* Whether the proof shows this hash at this leaf. If so, it fills `context`. */
bool tc_history_contains(const tc_history *history, uint64_t leaf, const tc_hash *hash,
                         tc_bytes proof, tc_history_context *context);

/* Where a manifest lies in a history. */
typedef struct {
    uint64_t version;
    tc_hash hash;    /* marked if it is a relay's */
    uint64_t leaves; /* before its session, and so the number of that one's leaf */
    tc_hash session; /* zero for none */
} tc_history_place;

static inline bool tc_history_has_session(const tc_history_place *place)
{
    return !TC_SAME(place->session, (tc_hash){0});
}

/* The leaf of a session that ends with this manifest. */
tc_hash tc_history_leaf(const tc_history_place *last);

/* Whether a manifest may be a later one of another's session. A relay's never is. */
bool tc_history_shares_session(const tc_history_place *earlier, const tc_history_place *later);

/* Whether `later`, which follows the history `before`, descends from `earlier`. If so, it fills
 * `context`. A session has no branches unless its own writer cheats. */
bool tc_history_descends(const tc_history_place *earlier, const tc_history_place *later,
                         const tc_history *before, tc_bytes proof, tc_history_context *context);

#endif
