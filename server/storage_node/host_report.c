/* host_report: what a storage node says of its copies. */
#include "server/storage_node/host_state.h"

static tc_status check_online(const tc_host *host)
{
    return host->online ? TC_OK
                        : TC_FAIL(TC_ERR_UNAVAILABLE,
                                  host->left ? "a storage node is stopping"
                                             : "a storage node cannot write to its disk");
}

tc_status tc_host_describe(tc_host *host, unsigned shard, tc_replica_report *report)
{
    *report = (tc_replica_report){0};
    pthread_mutex_lock(&host->lock);
    tc_status status = check_online(host);
    if (status == TC_OK) {
        tc_replica_describe(host->replicas[shard], report);
        status = tc_replica_check_writable(host->replicas[shard], false);
    }
    pthread_mutex_unlock(&host->lock);
    return status;
}

tc_status tc_host_check_ready(tc_host *host)
{
    pthread_mutex_lock(&host->lock);
    const tc_cluster_map *cluster_map = &host->cluster_map;
    int behind = __builtin_popcountll(tc_cluster_map_targeted(cluster_map, host->self) &
                                      ~tc_cluster_map_in_sync(cluster_map, host->self));
    tc_status status = check_online(host);
    if (tc_store_damage(host->store)->is_found) {
        status = TC_FAIL(
            TC_ERR_UNAVAILABLE,
            "its data is damaged, and is copied afresh once the other nodes can do without it");
    }
    if (status == TC_OK && host->availability != TC_AVAILABLE) {
        status = TC_FAIL(TC_ERR_UNAVAILABLE, host->availability == TC_DISK_FULL
                                                 ? "the disk is full"
                                                 : "the node is stopping");
    }
    if (status == TC_OK && cluster_map->node_list.plan <= 0) {
        status = TC_FAIL(TC_ERR_UNAVAILABLE, "the cluster is waiting for more storage nodes");
    }
    if (status == TC_OK && behind != 0) {
        status = TC_FAIL(TC_ERR_UNAVAILABLE, "%d shards are catching up", behind);
    }
    pthread_mutex_unlock(&host->lock);
    return status;
}

static void collect_shards(tc_host *host, tc_buf *out)
{
    size_t led = 0, degraded = 0, unwritable = 0;
    uint64_t lag = 0;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        tc_replica_report report;
        tc_status status = tc_host_describe(host, shard, &report);
        led += report.leading;
        degraded += report.leading && !report.settled;
        unwritable += report.leading && status != TC_OK;
        for (size_t i = 0; i < report.member_count; i++) {
            lag = TC_MAX(lag, report.members[i].lag);
        }
    }
    pthread_mutex_lock(&host->lock);
    int in_sync = __builtin_popcountll(tc_cluster_map_in_sync(&host->cluster_map, host->self));
    int targeted = __builtin_popcountll(tc_cluster_map_targeted(&host->cluster_map, host->self));
    pthread_mutex_unlock(&host->lock);
    tc_metrics_single(out, "timecrypt_shards_assigned", "gauge",
                      "Shards that this node should hold.", targeted);
    tc_metrics_single(out, "timecrypt_shards_in_sync", "gauge",
                      "Shards of which its copy is in sync.", in_sync);
    tc_metrics_single(out, "timecrypt_shards_led", "gauge", "Shards of which it is the primary.",
                      (double)led);
    tc_metrics_single(out, "timecrypt_shards_degraded", "gauge",
                      "Shards that it leads which lack a copy or are moving.", (double)degraded);
    tc_metrics_single(out, "timecrypt_shards_unwritable", "gauge",
                      "Shards that it leads which refuse writes.", (double)unwritable);
    tc_metrics_single(out, "timecrypt_replication_lag_batches", "gauge",
                      "How far the last copy of those is behind.", (double)lag);
}

void tc_host_collect(tc_host *host, tc_buf *metrics)
{
    collect_shards(host, metrics);
    tc_metrics_single(metrics, "timecrypt_shard_changes_total", "counter",
                      "Changes of a shard's members that it made.", tc_counter_value(&host->swaps));
    tc_metrics_single(metrics, "timecrypt_copied_bytes_total", "counter",
                      "Bytes received to fill new copies.", tc_counter_value(&host->copied_bytes));
    tc_metrics_single(metrics, "timecrypt_disk_failures_total", "counter",
                      "Writes to its disk that failed.", tc_counter_value(&host->write_failures));
    tc_metrics_describe(metrics, "timecrypt_disk_write_seconds", "histogram",
                        "Synced writes to its disk.");
    tc_metrics_histogram(metrics, "timecrypt_disk_write_seconds", NULL, &host->write_time);
    tc_metrics_describe(metrics, "timecrypt_replication_seconds", "histogram",
                        "Storing a request on all copies.");
    tc_metrics_histogram(metrics, "timecrypt_replication_seconds", NULL, &host->commit_time);
}
