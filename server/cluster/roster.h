/* roster: a cluster's storage nodes, and which of them should hold each shard. It is one value in
 * etcd, so whoever changes the nodes places the shards in the same swap, and nobody is in charge.
 *
 *   u8 1, u64 cluster, varint copies, varint plan, varint count of nodes,
 *   for each node: u64 id, varint boot, u8 state, u64 seeds, blob address;
 *   then each shard's target (server/replication/config.h) */
#ifndef TC_SERVER_CLUSTER_ROSTER_H
#define TC_SERVER_CLUSTER_ROSTER_H

#include "base/ops.h"
#include "server/replication/config.h"

#include <inttypes.h>

enum {
    TC_MAX_NODES = 64,
    TC_ADDRESS_BYTES = 272,
    TC_NODE_NAME_BYTES = 17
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
} tc_roster_node;

typedef struct {
    uint64_t cluster; /* random; 0 if there is no roster */
    size_t copies;
    uint64_t plan; /* rises when a target changes; 0 until the cluster is founded */
    size_t node_count;
    tc_roster_node nodes[TC_MAX_NODES];
    tc_members targets[TC_SHARDS];
} tc_roster;

#define TC_EACH_NODE(node, roster)                                                                 \
    for (__typeof__(&*(roster)->nodes) node = (roster)->nodes;                                     \
         (node) < (roster)->nodes + (roster)->node_count; (node)++)

/* The node's index, or the count if there is none. */
size_t tc_roster_index(const tc_roster *roster, tc_node_id id);

/* NULL for a node that is not listed, or has been removed. */
const tc_roster_node *tc_roster_listed(const tc_roster *roster, tc_node_id id);

size_t tc_roster_count(const tc_roster *roster, tc_node_state state);
const char *tc_node_state_name(tc_node_state state);

/* Adds or updates a node that is starting. A new disk at a known address takes over the targets of
 * the old one. */
TC_MUST_CHECK tc_status tc_roster_admit(tc_roster *roster, const tc_roster_node *node);

/* The shards whose data some node brings. */
tc_shard_set tc_roster_seeds(const tc_roster *roster);

/* Writes nothing if there is no roster. */
void tc_roster_encode(const tc_roster *roster, tc_buf *out);
TC_MUST_CHECK tc_status tc_roster_decode(tc_bytes bytes, tc_roster *roster);

#endif
