/* host_state: what the files that make up host.h share. */
#ifndef TC_SERVER_STORAGE_NODE_HOST_STATE_H
#define TC_SERVER_STORAGE_NODE_HOST_STATE_H

#include "base/metrics.h"
#include "server/storage_node/compactor.h"
#include "server/storage_node/host.h"
#include "server/storage_node/transport.h"

typedef struct {
    tc_replica_host actions;
    tc_host *host;
    unsigned shard;
} tc_replica_slot;

struct tc_host {
    tc_gate gate;
    tc_node_id self;
    tc_cluster *cluster;
    tc_store *store;
    const char *directory;
    tc_transport *transport;
    tc_compactor compactor;
    tc_worker writer, swapper, ticker;
    int64_t check_disk_ms; /* the writer's */
    int disk_reserve;      /* the writer's: a nameless file that holds disk space, or -1 */
    tc_replica_slot slots[TC_SHARDS];

    pthread_mutex_t lock;
    pthread_cond_t confirming; /* something has happened that a read may be waiting for */
    bool online, left;
    tc_availability availability;
    tc_replica *replicas[TC_SHARDS]; /* while online */
    tc_cluster_map cluster_map;
    tc_shard_set writes_due, swaps_due;
    tc_replica_write writes[TC_SHARDS]; /* each stays as it is until it is reported as written */
    tc_shard_config swap_from[TC_SHARDS], swap_to[TC_SHARDS];

    tc_counter swaps, copied_bytes, write_failures;
    tc_histogram write_time, commit_time;
};

/* host_gate.c */
tc_gate tc_host_gate_interface(void);
void tc_host_settle(tc_replica_host *slot, void *waiter, bool stored);

/* host_disk.c */
void tc_host_queue_write(tc_replica_host *slot, const tc_replica_write *write);
tc_worker_step tc_host_write_step;
TC_MUST_CHECK tc_status tc_host_go_online(tc_host *host);
void tc_host_drop_disk_reserve(tc_host *host);

/* These need the lock. */
void tc_host_go_offline(tc_host *host);
void tc_host_show_cluster_map(tc_host *host);

#endif
