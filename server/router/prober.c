#include "server/router/prober.h"

#include <sodium.h>

#include "base/metrics.h"
#include "server/cluster/protocol.h"
#include "server/observe/log.h"

enum {
    INTERVAL_MS = 1000,
    TIMEOUT_MS = 1500,
    /* By then the lease of a node that has stopped has ended, and it is not reported. */
    FAILURES = 4
};

/* Any answer will do, such as that of an earlier release which has no such method. */
static bool answers(tc_cluster *cluster, tc_node_id node)
{
    tc_call *call;
    if (tc_cluster_call(cluster, node, TC_INTERNAL_METHOD(Ping), NULL, TIMEOUT_MS, &call) !=
        TC_OK) {
        return false;
    }
    tc_call_expect_one_reply(call);
    bool is_heard = tc_call_send(call, tc_bytes_text(""), true) == TC_OK ||
                    tc_call_heard(call) != TC_HEARD_NOTHING;
    tc_call_free(call);
    return is_heard;
}

/* Leaves the list empty if no node answers, since no other primary would help. */
static void find_unreachable(tc_prober *prober, const tc_cluster_map *cluster_map, tc_buf *list)
{
    bool reaches_any = false;
    for (size_t i = 0; i < cluster_map->node_list.node_count; i++) {
        const tc_node_entry *node = &cluster_map->node_list.nodes[i];
        bool is_meant = cluster_map->alive[i] && node->state != TC_NODE_REMOVED;
        bool fails = is_meant && !answers(prober->cluster, node->id);
        unsigned before = prober->nodes[i].id == node->id ? prober->nodes[i].failures : 0;
        prober->nodes[i].id = node->id;
        prober->nodes[i].failures = fails ? TC_MIN(before + 1, (unsigned)FAILURES) : 0;
        reaches_any |= is_meant && !fails;
        if (prober->nodes[i].failures == FAILURES) {
            tc_buf_u64(list, node->id);
        }
        if ((before == FAILURES) != (prober->nodes[i].failures == FAILURES) && is_meant) {
            TC_LOG(fails ? TC_LOG_WARN : TC_LOG_INFO,
                   fails ? "cannot reach a live storage node" : "reaching a storage node again",
                   TC_LOG_TEXT("address", node->address));
        }
    }
    prober->unreachable = list->len / sizeof(tc_node_id);
    prober->is_cut_off = list->len > 0 && !reaches_any;
    list->len = reaches_any ? list->len : 0;
}

static void withdraw(tc_prober *prober)
{
    /* Otherwise it expires. */
    if (prober->lease != 0 && tc_cluster_reaches_etcd(prober->cluster)) {
        (void)!tc_etcd_revoke(tc_cluster_registry(prober->cluster)->etcd, prober->lease);
    }
    prober->lease = 0;
    prober->reported.len = 0;
}

static void report(tc_prober *prober, tc_bytes list)
{
    tc_registry *registry = tc_cluster_registry(prober->cluster);
    if (list.len == 0) {
        withdraw(prober);
    } else if ((!tc_bytes_equal(list, tc_buf_view(&prober->reported)) ||
                tc_etcd_renew(registry->etcd, prober->lease) == TC_ERR_NOT_FOUND) &&
               tc_registry_report_unreachable(registry, prober->name, list, &prober->lease) ==
                   TC_OK) {
        prober->reported.len = 0;
        tc_buf_put(&prober->reported, list);
    }
}

static int64_t probe(void *context)
{
    tc_prober *prober = context;
    tc_cluster_map *cluster_map;
    if (tc_cluster_reaches_etcd(prober->cluster) &&
        tc_cluster_copy_map(prober->cluster, &cluster_map) == TC_OK) {
        tc_buf list = {0};
        find_unreachable(prober, cluster_map, &list);
        report(prober, tc_buf_view(&list));
        tc_buf_free(&list);
        free(cluster_map);
    }
    return INTERVAL_MS;
}

tc_status tc_prober_start(tc_prober *prober, tc_cluster *cluster)
{
    prober->cluster = cluster;
    randombytes_buf(&prober->name, sizeof prober->name);
    return tc_worker_start(&prober->worker, probe, prober);
}

void tc_prober_stop(tc_prober *prober)
{
    tc_worker_stop(&prober->worker);
    withdraw(prober);
    tc_buf_free(&prober->reported);
}

void tc_prober_collect(tc_prober *prober, tc_buf *metrics)
{
    tc_metrics_single(metrics, "timecrypt_nodes_unreachable", "gauge",
                      "Live storage nodes that this frontend cannot reach.",
                      (double)prober->unreachable);
}

tc_status tc_prober_check(const tc_prober *prober)
{
    return prober->is_cut_off ? TC_FAIL(TC_ERR_UNAVAILABLE, "it reaches no storage node") : TC_OK;
}
