/* cluster: one process's copy of the cluster map, and its channels to the storage nodes.
 *
 * While etcd is away the last cluster map stands. Any thread may call these. */
#ifndef TC_SERVER_CLUSTER_CLUSTER_H
#define TC_SERVER_CLUSTER_CLUSTER_H

#include "server/cluster/cluster_map.h"

typedef struct tc_cluster tc_cluster;

typedef struct {
    const char *etcd, *name;
    const tc_rpc_credentials *tls; /* NULL on loopback; it must outlive the cluster */
} tc_cluster_options;

/* Does not connect. */
TC_MUST_CHECK tc_status tc_cluster_open(const tc_cluster_options *options, tc_cluster **cluster);
void tc_cluster_close(tc_cluster *cluster);

/* Later calls use these credentials. Whatever it returns, the former are no longer needed. */
TC_MUST_CHECK tc_status tc_cluster_renew(tc_cluster *cluster, const tc_rpc_credentials *tls);

tc_registry *tc_cluster_registry(tc_cluster *cluster);

/* Reads etcd once. Only while it is not being followed. */
TC_MUST_CHECK tc_status tc_cluster_refresh(tc_cluster *cluster);

typedef void tc_cluster_listener(void *context, const tc_cluster_map *cluster_map);

/* Follows etcd on a thread, which tells any listener of each reading. Unless `id` is 0, it ignores
 * any other cluster that turns up under the name. */
TC_MUST_CHECK tc_status tc_cluster_follow(tc_cluster *cluster, uint64_t id,
                                          tc_cluster_listener *listener, void *context);
void tc_cluster_unfollow(tc_cluster *cluster);
bool tc_cluster_reaches_etcd(tc_cluster *cluster);

/* A copy, for free(). */
TC_MUST_CHECK tc_status tc_cluster_copy_map(tc_cluster *cluster, tc_cluster_map **cluster_map);

/* TC_ERR_UNAVAILABLE, with the reason, if there is no cluster map. */
TC_MUST_CHECK tc_status tc_cluster_primaries(tc_cluster *cluster, tc_node_id primaries[TC_SHARDS]);

/* Starts a call of protocol.h to a node, for a `caller` that may be NULL. */
TC_MUST_CHECK tc_status tc_cluster_call(tc_cluster *cluster, tc_node_id node, const char *method,
                                        const tc_public_key *caller, int64_t timeout_ms,
                                        tc_call **call);

#endif
