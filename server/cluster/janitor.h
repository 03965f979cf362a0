/* janitor: gives back, in the background, the disk space that replicated writes have freed. */
#ifndef TC_SERVER_CLUSTER_JANITOR_H
#define TC_SERVER_CLUSTER_JANITOR_H

#include "server/cluster/shelf.h"
#include "server/cluster/worker.h"

/* Zero it, and set the store. */
typedef struct {
    tc_store *store;
    tc_worker worker;
    pthread_mutex_t lock;
    tc_litter litter;
} tc_janitor;

TC_MUST_CHECK tc_status tc_janitor_start(tc_janitor *janitor);
void tc_janitor_stop(tc_janitor *janitor);

/* Empties the litter. What the janitor has no room to note goes in RocksDB's own time. */
void tc_janitor_take(tc_janitor *janitor, tc_litter *litter);

#endif
