/* rebuild: when a node may give up its damaged database, to join again as an empty one.
 *
 * RocksDB cannot drop one bad file, so the node replaces everything. It first gives its place in
 * the node list to a new id. That is a compare-and-swap, and the new id is not alive, so two nodes
 * cannot each count on the other's copy. */
#ifndef TC_SERVER_STORAGE_NODE_REBUILD_H
#define TC_SERVER_STORAGE_NODE_REBUILD_H

#include "server/cluster/cluster.h"
#include "storage/store.h"

tc_node_health tc_rebuild_health(tc_store *store);

/* Whether live nodes have sound copies of all that this one is in sync for. */
bool tc_rebuild_loses_nothing(const tc_cluster_map *cluster_map, tc_node_id node);

/* That, and no shard that it holds lacks another copy. A node that still works waits for this. */
bool tc_rebuild_is_due(const tc_cluster_map *cluster_map, tc_node_id node);

/* For a node that has stopped. TC_ERR_NOT_FOUND if the cluster can never replace its data, and
 * TC_ERR_UNAVAILABLE or TC_ERR_CONFLICT if it cannot now. */
TC_MUST_CHECK tc_status tc_rebuild_claim(tc_cluster *cluster, const char *address,
                                         bool still_works);

#endif
