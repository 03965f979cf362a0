/* node_list: a cluster's storage nodes, and which of them should hold each shard. It is one value
 * in etcd, so whoever changes the nodes places the shards in the same swap, and nobody is in
 * charge.
 *
 *   u8 1, u64 cluster, varint copies, varint plan, varint count of nodes,
 *   for each node: u64 id, varint boot, u8 state, u64 seeds, blob address;
 *   then each shard's target (server/replication/shard_config.h)
 *
 * Format 2 has a blob for the zone after each address. It is written only if some node has one. */
#ifndef TC_SERVER_CLUSTER_NODE_LIST_H
#define TC_SERVER_CLUSTER_NODE_LIST_H

#include "proto/api/structs.h"
#include "server/replication/shard_config.h"

#include <inttypes.h>

enum {
    TC_MAX_NODES = 64,
    TC_ADDRESS_BYTES = 272,
    TC_NODE_NAME_BYTES = 17,
    TC_ZONE_BYTES = 64
};

/* How a node's id is written. */
#define TC_NODE_FORMAT "%016" PRIx64

typedef enum {
    TC_NODE_ACTIVE,
    TC_NODE_DRAINING,
    TC_NODE_LOST,    /* away for so long that its shards went elsewhere */
    TC_NODE_REMOVED, /* listed only so that its disk cannot join again by mistake */
} tc_node_state;

typedef struct {
    tc_node_id id;
    uint64_t boot; /* how often its disk has joined */
    tc_node_state state;
    tc_shard_set seeds; /* the shards whose data it brings to a new cluster */
    char address[TC_ADDRESS_BYTES];
    char zone[TC_ZONE_BYTES]; /* empty for one of its own */
} tc_node_entry;

typedef struct {
    uint64_t cluster; /* random; 0 if there is no node list */
    size_t copies;
    uint64_t plan; /* rises when a target changes; 0 until the cluster is founded */
    size_t node_count;
    tc_node_entry nodes[TC_MAX_NODES];
    tc_members targets[TC_SHARDS];
} tc_node_list;

#define TC_EACH_NODE(node, node_list)                                                              \
    for (__typeof__(&*(node_list)->nodes) node = (node_list)->nodes;                               \
         (node) < (node_list)->nodes + (node_list)->node_count; (node)++)

/* For a node or a cluster. Never 0. */
uint64_t tc_node_list_random_id(void);

/* The node's index, or the count if there is none. */
size_t tc_node_list_index(const tc_node_list *node_list, tc_node_id id);

/* NULL for a node that is not listed, or has been removed. */
const tc_node_entry *tc_node_list_find(const tc_node_list *node_list, tc_node_id id);

size_t tc_node_list_count(const tc_node_list *node_list, tc_node_state state);
const char *tc_node_state_name(tc_node_state state);

/* Adds or updates a node that is starting. A new disk at a known address takes over the targets of
 * the old one. */
TC_MUST_CHECK tc_status tc_node_list_admit(tc_node_list *node_list, const tc_node_entry *node);

/* The shards whose data some node brings. */
tc_shard_set tc_node_list_seeds(const tc_node_list *node_list);

/* Writes nothing if there is no node list. */
void tc_node_list_encode(const tc_node_list *node_list, tc_buf *out);
TC_MUST_CHECK tc_status tc_node_list_decode(tc_bytes bytes, tc_node_list *node_list);

#endif
