/* compactor: gives back, in the background, the disk space that replicated writes have freed. */
#ifndef TC_SERVER_STORAGE_NODE_COMPACTOR_H
#define TC_SERVER_STORAGE_NODE_COMPACTOR_H

#include "base/worker.h"
#include "server/storage_node/replica_store.h"

typedef struct {
    tc_store *store;
    tc_worker worker;
    pthread_mutex_t lock;
    tc_deleted_ranges deleted_ranges;
} tc_compactor;

TC_MUST_CHECK tc_status tc_compactor_start(tc_compactor *compactor, tc_store *store);
void tc_compactor_stop(tc_compactor *compactor);

/* Queues these key ranges for compaction, and clears the list. Those that the queue has no room
 * for are left to RocksDB's own compactions. */
void tc_compactor_take(tc_compactor *compactor, tc_deleted_ranges *deleted_ranges);

#endif
