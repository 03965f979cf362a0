/* cluster_map: all that etcd holds for one cluster, under /timecrypt/NAME/:
 *
 *   roster      the node list, with the placement (node_list.h)
 *   shard/NN    who holds a shard now (server/replication/shard_config.h)
 *   alive/ID    under a node's lease: its release, and if it has found damage " damaged=" and the
 *               set of shards with keys that it cannot read, in hex
 *   unreachable/ID   under a frontend's lease: a u64 for each live node that it cannot reach
 *
 * The last two are hints. They choose among copies that are in sync, and never say which are. */
#ifndef TC_SERVER_CLUSTER_CLUSTER_MAP_H
#define TC_SERVER_CLUSTER_CLUSTER_MAP_H

#include "proto/etcd/etcd.h"
#include "server/cluster/node_list.h"

typedef struct {
    tc_etcd *etcd;
    char prefix[96];
} tc_registry;

typedef struct {
    bool is_damaged;
    tc_shard_set damaged_shards;
} tc_node_health;

typedef struct {
    int64_t revision;
    int64_t read_ms; /* when it was asked for */
    tc_node_list node_list;
    tc_shard_config configs[TC_SHARDS];
    /* As the node list's nodes. */
    bool alive[TC_MAX_NODES], unreachable[TC_MAX_NODES];
    tc_node_health health[TC_MAX_NODES];
    bool has_first_release; /* some live node runs 0.1.0 */
} tc_cluster_map;

/* Whether it can be the name of a cluster or of a zone. */
bool tc_registry_is_name(const char *name);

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
                                             tc_node_health health, int64_t *lease);

/* For a frontend, under any name that no other has. */
TC_MUST_CHECK tc_status tc_registry_report_unreachable(tc_registry *registry, uint64_t name,
                                                       tc_bytes nodes, int64_t *lease);

/* Whether the node is alive, and its copy is in sync and not known to be damaged. */
bool tc_cluster_map_is_sound(const tc_cluster_map *cluster_map, unsigned shard, tc_node_id node);

bool tc_cluster_map_has_sound_copy(const tc_cluster_map *cluster_map, unsigned shard,
                                   tc_node_id other_than);

bool tc_cluster_map_is_alive(const tc_cluster_map *cluster_map, tc_node_id node);

/* The shards of which a node has a copy that is in sync, or is meant to have one. */
tc_shard_set tc_cluster_map_in_sync(const tc_cluster_map *cluster_map, tc_node_id node);
tc_shard_set tc_cluster_map_targeted(const tc_cluster_map *cluster_map, tc_node_id node);

#endif
