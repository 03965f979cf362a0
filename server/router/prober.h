/* prober: tells the cluster of the live storage nodes that this frontend cannot reach, so that
 * their shards get other primaries. Their peers may see nothing wrong. */
#ifndef TC_SERVER_ROUTER_PROBER_H
#define TC_SERVER_ROUTER_PROBER_H

#include <stdatomic.h>

#include "base/worker.h"
#include "server/cluster/cluster.h"

/* Zeroed, it is stopped. It must not move. */
typedef struct {
    tc_cluster *cluster;
    tc_worker worker;
    struct {
        tc_node_id id;
        unsigned failures;
    } nodes[TC_MAX_NODES]; /* as the node list's */
    tc_buf reported;
    uint64_t name;
    int64_t lease;
    atomic_size_t unreachable;
    atomic_bool is_cut_off;
} tc_prober;

TC_MUST_CHECK tc_status tc_prober_start(tc_prober *prober, tc_cluster *cluster);
void tc_prober_stop(tc_prober *prober);

/* TC_ERR_UNAVAILABLE if there are live nodes, and it reaches none. */
TC_MUST_CHECK tc_status tc_prober_check(const tc_prober *prober);
void tc_prober_collect(tc_prober *prober, tc_buf *metrics);

#endif
