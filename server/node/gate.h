/* gate: what a node in a cluster asks before it uses a shard. A node alone has none.
 *
 * A snapshot can be used for a shard that was served in one term before and after it was taken. */
#ifndef TC_SERVER_NODE_GATE_H
#define TC_SERVER_NODE_GATE_H

#include "base/arena.h"
#include "storage/snapshot.h"

/* For each shard, the term in which this node serves it, or 0. */
typedef struct {
    uint64_t of[TC_SHARDS];
} tc_terms;

typedef struct tc_gate {
    void (*terms)(struct tc_gate *gate, tc_terms *terms);

    /* Those of the shards for which the other copies agree that the term has not ended. */
    tc_shard_set (*confirm)(struct tc_gate *gate, const tc_terms *terms, tc_shard_set shards);

    /* Stores each shard's part of a batch on all its copies, and returns the shards for which that
     * is known to have worked. For the others it sets an outcome, with its message in the arena. */
    tc_shard_set (*replicate)(struct tc_gate *gate, const tc_terms *terms, tc_bytes batch,
                              bool frees_space, tc_arena *arena, tc_outcome failures[TC_SHARDS]);

    /* Whether another node has a copy that is in sync, and is not known to be damaged. */
    bool (*has_sound_copy)(struct tc_gate *gate, unsigned shard);
} tc_gate;

#define TC_NOT_SERVED "this node is not serving the stream's shard"

/* Call these before and after taking a snapshot. The second gives the shards that it is good for.
 * Without a gate, that is all of them. */
void tc_gate_before(tc_gate *gate, tc_terms *terms);
tc_shard_set tc_gate_after(tc_gate *gate, const tc_terms *terms);

/* Opens a snapshot, and narrows `shards` to those for which it has every acknowledged write. */
TC_MUST_CHECK tc_status tc_gate_open_snapshot(tc_gate *gate, tc_store *store, tc_shard_set *shards,
                                              tc_snapshot *snapshot);

/* Passes a failure on; but damage becomes TC_ERR_UNAVAILABLE if another copy will take over. */
TC_MUST_CHECK tc_status tc_gate_defer_damage(tc_gate *gate, unsigned shard, tc_status status);

#endif
