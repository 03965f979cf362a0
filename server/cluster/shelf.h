/* shelf: a node's copies in its database. In the family "local":
 *
 *   'S' u8 shard           u8 1, the copy (wire.h)
 *   'L' u8 shard, u64 seq  u64 epoch, the batch
 *
 * A bookmark is a family and a key. */
#ifndef TC_SERVER_CLUSTER_SHELF_H
#define TC_SERVER_CLUSTER_SHELF_H

#include "server/replication/replica.h"
#include "storage/store.h"

typedef TC_VEC(tc_entry) tc_entries;

TC_MUST_CHECK tc_status tc_shelf_load(tc_store *store, unsigned shard, tc_copy *copy,
                                      tc_entries *log);

/* Adds what makes these shards' data a history that no empty copy can continue. */
void tc_shelf_seed(tc_shard_set shards, tc_batch *batch);

/* What writes have deleted, and is worth compacting. */
typedef struct {
    tc_shard_set shards;
    tc_stream_ids streams;
} tc_litter;

/* Does the writes of these shards with one fsync, and adds to the litter. */
TC_MUST_CHECK tc_status tc_shelf_write(tc_store *store, const tc_write writes[TC_SHARDS],
                                       tc_shard_set shards, tc_litter *litter);

/* Reads the batches or the chunk that a letter lacks. Fails if the letter must be dropped. */
TC_MUST_CHECK tc_status tc_shelf_fill(tc_store *store, unsigned shard, tc_letter *letter);

/* Hashes a copy's data, as of the state that it gives. */
TC_MUST_CHECK tc_status tc_shelf_checksum(tc_store *store, unsigned shard, tc_copy *copy,
                                          tc_hash *hash);

#endif
