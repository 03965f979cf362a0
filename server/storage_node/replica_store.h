/* replica_store: a node's copies in its database. In the family "local":
 *
 *   'S' u8 shard           u8 1, the copy (wire.h)
 *   'L' u8 shard, u64 seq  u64 term, the batch
 *
 * A transfer cursor is a family and a key. */
#ifndef TC_SERVER_STORAGE_NODE_REPLICA_STORE_H
#define TC_SERVER_STORAGE_NODE_REPLICA_STORE_H

#include "server/replication/replica.h"
#include "storage/store.h"

typedef TC_VEC(tc_entry) tc_entries;

TC_MUST_CHECK tc_status tc_replica_store_load(tc_store *store, unsigned shard,
                                              tc_replica_meta *copy, tc_entries *log);

/* Adds what makes these shards' data a history that no empty copy can continue. */
void tc_replica_store_seed(tc_shard_set shards, tc_batch *batch);

/* What writes have deleted, and is worth compacting. */
typedef struct {
    tc_shard_set shards;
    tc_stream_ids streams;
} tc_deleted_ranges;

/* Does the writes of these shards with one fsync, and adds to the deleted ranges. */
TC_MUST_CHECK tc_status tc_replica_store_write(tc_store *store,
                                               const tc_replica_write writes[TC_SHARDS],
                                               tc_shard_set shards,
                                               tc_deleted_ranges *deleted_ranges);

/* Reads the batches or the chunk that a message lacks. Fails if the message must be dropped. */
TC_MUST_CHECK tc_status tc_replica_store_fill(tc_store *store, unsigned shard,
                                              tc_replica_message *message);

/* Hashes a copy's data, as of the state that it gives. */
TC_MUST_CHECK tc_status tc_replica_store_checksum(tc_store *store, unsigned shard,
                                                  tc_replica_meta *copy, tc_hash *hash);

#endif
