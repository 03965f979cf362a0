/* transaction: commits to many streams, with one fsync.
 *
 * This is where an acknowledged write becomes durable. Invariants:
 *
 *   1. A commit's records, index nodes, pages and head are written together or not at all.
 *   2. A commit that is refused adds nothing, and does not stop the others.
 *   3. The streams stay locked from the first read until the write is durable, so the next commit
 *      to any of them builds on this one. */
#ifndef TC_STORAGE_TRANSACTION_H
#define TC_STORAGE_TRANSACTION_H

#include "crypto/public/history.h"
#include "storage/snapshot.h"

typedef struct {
    tc_snapshot snapshot; /* what the commits build on */
    tc_store *store;
    tc_batch batch;
    TC_VEC(uint16_t) locks;
    TC_VEC(tc_charge) charges;
    bool adds_data;
    tc_shard_set stored; /* for a caller that stores the batch by other means to set */
} tc_transaction;

/* What goes with a commit that the caller has checked. */
typedef struct {
    tc_public_key owner;
    const tc_usage *limits; /* the owner's; NULL for none */
    tc_history_place place; /* of the manifest; zeroed to keep no history */
    tc_bytes peaks;         /* of the history before it */
    unsigned format;
    tc_bytes earlier; /* what tc_snapshot_earlier is to decode; empty to keep what there is */
    bool erase;       /* first drop all of the stream's data */
    tc_public_keys leaving_users, users;
} tc_commit_extras;

/* The commits must name distinct streams. Call tc_transaction_end whatever this returns. */
TC_MUST_CHECK tc_status tc_transaction_begin(tc_store *store, const tc_commit *commits,
                                             size_t count, tc_transaction *transaction);

/* Adds a commit to the selected stream of the snapshot, or fails and adds nothing, with
 * TC_ERR_LIMIT if the owner would store too much. Sorts the commit's puts, deletes and pieces. */
TC_MUST_CHECK tc_status tc_transaction_add(tc_transaction *transaction, tc_commit *commit,
                                           const tc_commit_extras *extras);

/* Adds the removal of every trace of the selected stream. After a failure, write nothing. */
TC_MUST_CHECK tc_status tc_transaction_purge(tc_transaction *transaction);

/* Returns once all that was added is on disk. */
TC_MUST_CHECK tc_status tc_transaction_write(tc_transaction *transaction);
void tc_transaction_end(tc_transaction *transaction);

#endif
