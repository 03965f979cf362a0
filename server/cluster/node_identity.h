/* node_identity: who a data directory is in a cluster, stored under the key "member" as
 *
 *   u8 1, u64 node id, u64 cluster, varint boot, u64 seeds */
#ifndef TC_SERVER_CLUSTER_NODE_IDENTITY_H
#define TC_SERVER_CLUSTER_NODE_IDENTITY_H

#include "server/replication/shard_config.h"
#include "storage/store.h"

/* Zeroed for a directory that has none. */
typedef struct {
    tc_node_id id;
    uint64_t cluster; /* 0 until it has joined one */
    uint64_t boot;
    tc_shard_set seeds; /* before that: the shards that it has, if it is one part of a restore */
} tc_node_identity;

TC_MUST_CHECK tc_status tc_node_identity_load(tc_store *store, tc_node_identity *node_identity);

/* Durably stores it, in one write with `also`, a batch. */
TC_MUST_CHECK tc_status tc_node_identity_save(tc_store *store,
                                              const tc_node_identity *node_identity, tc_bytes also);

/* TC_ERR_INVALID if the directory holds only a share of some data, and so cannot serve alone. */
TC_MUST_CHECK tc_status tc_node_identity_check_alone(tc_store *store);

#endif
