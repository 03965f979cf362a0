/* cluster_map: all that etcd holds for one cluster, under /timecrypt/NAME/:
 *
 *   roster      the node list, with the placement (node_list.h)
 *   shard/NN    who holds a shard now (server/replication/shard_config.h)
 *   alive/ID    under a node's lease. It only hints at failure, and decides nothing. */
#ifndef TC_SERVER_CLUSTER_CLUSTER_MAP_H
#define TC_SERVER_CLUSTER_CLUSTER_MAP_H

#include "proto/etcd/etcd.h"
#include "server/cluster/node_list.h"

typedef struct {
    tc_etcd *etcd;
    char prefix[96];
} tc_registry;

typedef struct {
    int64_t revision;
    int64_t read_ms; /* when it was asked for */
    tc_node_list node_list;
    tc_shard_config configs[TC_SHARDS];
    bool alive[TC_MAX_NODES]; /* as the node list's nodes */
} tc_cluster_map;

/* Does not connect. */
TC_MUST_CHECK tc_status tc_registry_open(const char *endpoints, const char *name,
                                         const tc_rpc_credentials *tls, tc_registry *registry);
void tc_registry_close(tc_registry *registry);

TC_MUST_CHECK tc_status tc_registry_read(tc_registry *registry, tc_cluster_map *cluster_map);

/* Stores a node list, and with it the first `configs` unless that is NULL. TC_ERR_CONFLICT if etcd
 * no longer has `before`. */
TC_MUST_CHECK tc_status tc_registry_swap_node_list(tc_registry *registry,
                                                   const tc_node_list *before,
                                                   const tc_node_list *after,
                                                   const tc_shard_config *configs);

/* Swaps each of these shards' configs on its own, and narrows `shards` to those known to have won.
 */
TC_MUST_CHECK tc_status tc_registry_swap_configs(tc_registry *registry,
                                                 const tc_shard_config before[TC_SHARDS],
                                                 const tc_shard_config after[TC_SHARDS],
                                                 tc_shard_set *shards);

TC_MUST_CHECK tc_status tc_registry_announce(tc_registry *registry, tc_node_id node,
                                             int64_t *lease);

bool tc_cluster_map_is_alive(const tc_cluster_map *cluster_map, tc_node_id node);

/* The shards of which a node has a copy that is in sync, or is meant to have one. */
tc_shard_set tc_cluster_map_in_sync(const tc_cluster_map *cluster_map, tc_node_id node);
tc_shard_set tc_cluster_map_targeted(const tc_cluster_map *cluster_map, tc_node_id node);

#endif
