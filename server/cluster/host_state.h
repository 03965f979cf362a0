/* host_state: what the files that make up host.h share. */
#ifndef TC_SERVER_CLUSTER_HOST_STATE_H
#define TC_SERVER_CLUSTER_HOST_STATE_H

#include "server/cluster/host.h"
#include "server/cluster/janitor.h"
#include "server/cluster/post.h"
#include "server/observe/metrics.h"

typedef struct {
    tc_replica_host actions;
    tc_host *host;
    unsigned shard;
} tc_seat;

struct tc_host {
    tc_gate gate;
    tc_node_id self;
    tc_cluster *cluster;
    tc_store *store;
    const char *directory;
    tc_post *post;
    tc_janitor janitor;
    tc_worker writer, swapper, ticker;
    int64_t check_disk_ms; /* the writer's */
    int ballast;           /* the writer's: a nameless file that holds disk space, or -1 */
    tc_seat seats[TC_SHARDS];

    pthread_mutex_t lock;
    pthread_cond_t confirming; /* something has happened that a read may be waiting for */
    bool online, left;
    tc_fitness fitness;
    tc_replica *replicas[TC_SHARDS]; /* while online */
    tc_atlas atlas;
    tc_shard_set writes_due, swaps_due;
    tc_write writes[TC_SHARDS]; /* each stays as it is until it is reported as written */
    tc_shard_config swap_from[TC_SHARDS], swap_to[TC_SHARDS];

    tc_counter swaps, copied_bytes, write_failures;
    tc_histogram write_time, commit_time;
};

/* host_gate.c */
tc_gate tc_host_gate_interface(void);
void tc_host_settle(tc_replica_host *seat, void *ticket, bool stored);

/* host_disk.c */
void tc_host_queue_write(tc_replica_host *seat, const tc_write *write);
tc_worker_step tc_host_write_step;
TC_MUST_CHECK tc_status tc_host_go_online(tc_host *host);
void tc_host_drop_ballast(tc_host *host);

/* These need the lock. */
void tc_host_go_offline(tc_host *host);
void tc_host_show_atlas(tc_host *host);

#endif
