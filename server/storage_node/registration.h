/* registration: a storage node's standing in the node list. It joins, keeps its lease, founds the
 * cluster once enough nodes are up, and has the shards of a node that stays away placed elsewhere.
 * Every node does all of this; etcd's compare-and-swap lets one of them win. */
#ifndef TC_SERVER_STORAGE_NODE_REGISTRATION_H
#define TC_SERVER_STORAGE_NODE_REGISTRATION_H

#include "server/cluster/cluster.h"
#include "server/cluster/node_identity.h"

/* Initialise the settings by name. The state must start as zeros. */
typedef struct {
    /* Settings */
    tc_cluster *cluster;
    tc_store *store;
    const char *address; /* where the others reach this node */
    const char *zone;    /* empty for none */
    size_t copies;       /* 0: as the cluster has, or 3 for a new one */
    int64_t repair_after_ms;

    /* State */
    tc_node_identity node_identity;
    int64_t lease;
    tc_node_health announced;
    struct {
        tc_node_id id;
        int64_t seen_ms;
    } others[TC_MAX_NODES];
} tc_registration;

/*  Returns TC_ERR_UNAVAILABLE or TC_ERR_CONFLICT until the cluster is founded and has this node;
 * call it twice a second. Only then is the directory bound to the cluster, so a founding that fails
 * leaves a single node's data as it was. */
TC_MUST_CHECK tc_status tc_registration_join(tc_registration *registration);

/* Call it twice a second, while the cluster is followed. Fails only if this node must stop. */
TC_MUST_CHECK tc_status tc_registration_renew(tc_registration *registration);

/* Gives up the lease. */
void tc_registration_leave(tc_registration *registration);

#endif
