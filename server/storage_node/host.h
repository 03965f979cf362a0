/* host: runs a storage node's replicas, one for each shard, and does their I/O.
 *
 * One lock covers them all, and is never held across I/O. One thread does all their writes, so that
 * those which are due together share an fsync. If a write fails the node falls silent, as if it had
 * crashed, and starts again from its disk once that works. */
#ifndef TC_SERVER_STORAGE_NODE_HOST_H
#define TC_SERVER_STORAGE_NODE_HOST_H

#include "server/cluster/cluster.h"
#include "server/node/gate.h"
#include "server/replication/replica.h"

typedef struct tc_host tc_host;

/* `directory` is the store's, and must outlive the host. */
TC_MUST_CHECK tc_status tc_host_start(tc_node_id self, tc_cluster *cluster, tc_store *store,
                                      const char *directory, tc_host **host);

/* Hands over what others can take, within a few seconds, and then falls silent for good. */
void tc_host_leave(tc_host *host);

/* Once nothing calls it, the cluster's listener included. */
void tc_host_free(tc_host *host);

tc_gate *tc_host_gate(tc_host *host);
tc_cluster_listener tc_host_observe;
void tc_host_deliver(tc_host *host, unsigned shard, const tc_replica_message *message);

/* Describes a copy, and gives TC_OK if it would take a write. */
TC_MUST_CHECK tc_status tc_host_describe(tc_host *host, unsigned shard, tc_replica_report *report);

/* TC_OK if the node works, and is in sync for every shard that it should hold. */
TC_MUST_CHECK tc_status tc_host_check_ready(tc_host *host);
void tc_host_collect(tc_host *host, tc_buf *metrics);

#endif
