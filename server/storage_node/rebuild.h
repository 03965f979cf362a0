/* rebuild: when a node may give up its damaged database, to join again as an empty one.
 *
 * RocksDB cannot drop one bad file, so the node replaces everything. A copy that nobody has read
 * may be damaged too, so it first has a **witness** for each of its shards: another node that reads
 * the whole of its own copy. Then it gives its place in the node list to a new id. That is a
 * compare-and-swap, and the new id is not alive, so two nodes cannot each count on the other's
 * copy. */
#ifndef TC_SERVER_STORAGE_NODE_REBUILD_H
#define TC_SERVER_STORAGE_NODE_REBUILD_H

#include "base/worker.h"
#include "server/cluster/cluster.h"
#include "storage/store.h"

tc_node_health tc_rebuild_health(tc_store *store);

typedef struct {
    tc_node_id of[TC_SHARDS]; /* 0 for none yet */
} tc_witnesses;

/* Finds them on a thread. Zeroed, it is stopped. It must not move. */
typedef struct {
    tc_cluster *cluster;
    const char *address;
    tc_worker worker;

    pthread_mutex_t lock;
    tc_witnesses found;
    tc_call *call; /* under way */
    bool is_stopping;
} tc_witness_search;

/* For the node that the cluster knows by this address, which it borrows. */
TC_MUST_CHECK tc_status tc_witness_search_start(tc_witness_search *search, tc_cluster *cluster,
                                                const char *address);
tc_witnesses tc_witness_search_result(tc_witness_search *search);
void tc_witness_search_stop(tc_witness_search *search);

/* Whether other live nodes have copies of these shards that are not known to be damaged. */
bool tc_rebuild_others_have(const tc_cluster_map *cluster_map, tc_node_id node,
                            tc_shard_set shards);

/* Whether each shard has its witness, and lacks no other copy. A node that still works waits for
 * both. */
bool tc_rebuild_is_due(const tc_cluster_map *cluster_map, tc_node_id node,
                       const tc_witnesses *witnesses);

/* For a node that has stopped. TC_ERR_NOT_FOUND if the cluster can never replace its data, and
 * TC_ERR_UNAVAILABLE or TC_ERR_CONFLICT if it cannot now. */
TC_MUST_CHECK tc_status tc_rebuild_claim(tc_cluster *cluster, const char *address,
                                         const tc_witnesses *witnesses);

#endif
