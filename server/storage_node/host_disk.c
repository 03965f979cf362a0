/* host_disk: the thread that does the replicas' writes, and watches the disk. */
#include "base/clock.h"
#include "server/observe/log.h"
#include "server/storage_node/host_state.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    /* Soon enough to hand shards over before the free space is gone. */
    CHECK_DISK_MS = 250,
    /* Room for the writes under way; see take_disk_reserve. */
    DISK_RESERVE_BYTES = 8 << 20
};

/* For each shard. Enough for a restart; a member that is away for longer is copied afresh. */
static const tc_log_limits log_limits = {.entries = 4096, .bytes = (size_t)16 << 20};

void tc_host_queue_write(tc_replica_host *slot, const tc_replica_write *write)
{
    tc_host *host = ((tc_replica_slot *)slot)->host;
    unsigned shard = ((tc_replica_slot *)slot)->shard;
    for (size_t i = 0; i < write->entry_count; i++) {
        tc_blob_retain(write->entries[i].batch);
    }
    tc_blob_retain(write->chunk);
    host->writes[shard] = *write;
    host->writes_due |= TC_SHARD_BIT(shard);
    tc_worker_wake(&host->writer);
}

static void release_writes(tc_host *host, tc_shard_set shards)
{
    TC_EACH_SHARD (shard, shards) {
        const tc_replica_write *write = &host->writes[shard];
        for (size_t i = 0; i < write->entry_count; i++) {
            tc_blob_release(write->entries[i].batch);
        }
        tc_blob_release(write->chunk);
    }
}

void tc_host_go_offline(tc_host *host)
{
    host->online = false;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        tc_replica_free(host->replicas[shard]);
        host->replicas[shard] = NULL;
    }
    release_writes(host, host->writes_due);
    host->writes_due = host->swaps_due = 0;
    pthread_cond_broadcast(&host->confirming);
}

tc_status tc_host_go_online(tc_host *host)
{
    tc_entries log = {0};
    tc_status status = TC_OK;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        tc_replica_start start = {host->self, &host->slots[shard].actions, .limits = log_limits};
        TC_THEN(status, tc_replica_store_load(host->store, shard, &start.copy, &log));
        start.log = log.items;
        TC_THEN(status, tc_replica_new(&start, tc_clock_monotonic_ms(), &host->replicas[shard]));
    }
    TC_VEC_FREE(&log);
    pthread_mutex_lock(&host->lock);
    host->online = true;
    if (status != TC_OK) {
        tc_host_go_offline(host);
    }
    tc_host_show_cluster_map(host);
    pthread_mutex_unlock(&host->lock);
    return status;
}

/* Another program can take the store's reserve, but not this. It lets the writes that are under way
 * finish, so that the node goes on serving reads where it would fall silent. */
static void take_disk_reserve(tc_host *host)
{
    host->disk_reserve = open(host->directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (host->disk_reserve >= 0 && fallocate(host->disk_reserve, 0, 0, DISK_RESERVE_BYTES) != 0) {
        tc_host_drop_disk_reserve(host);
    }
}

void tc_host_drop_disk_reserve(tc_host *host)
{
    if (host->disk_reserve >= 0) {
        close(host->disk_reserve);
        host->disk_reserve = -1;
    }
}

static void check_disk(tc_host *host)
{
    tc_status status = tc_store_check_writable(host->store);
    if (status == TC_OK && host->disk_reserve < 0) {
        take_disk_reserve(host);
        status = tc_store_check_writable(host->store);
    }
    pthread_mutex_lock(&host->lock);
    tc_availability was = host->availability;
    tc_availability is = host->availability = was == TC_LEAVING ? was
                                              : status == TC_OK ? TC_AVAILABLE
                                                                : TC_DISK_FULL;
    bool online = host->online;
    pthread_mutex_unlock(&host->lock);
    if (is == TC_DISK_FULL && was != is) {
        TC_LOG(TC_LOG_WARN, "passing this node's work to others",
               TC_LOG_TEXT("error", tc_last_error()));
    } else if (is == TC_AVAILABLE && was != is) {
        TC_LOG(TC_LOG_INFO, "the disk has room again");
    }
    if (!online && status == TC_OK && tc_host_go_online(host) == TC_OK) {
        TC_LOG(TC_LOG_INFO, "the disk works again");
    }
}

static void do_writes(tc_host *host, tc_shard_set shards)
{
    tc_deleted_ranges deleted_ranges = {0};
    int64_t began_us = tc_metrics_now_us();
    tc_status status = tc_replica_store_write(host->store, host->writes, shards, &deleted_ranges);
    if (status == TC_ERR_NO_SPACE && host->disk_reserve >= 0) {
        tc_host_drop_disk_reserve(host);
        host->check_disk_ms = 0;
        status = tc_replica_store_write(host->store, host->writes, shards, &deleted_ranges);
    }
    tc_histogram_record(&host->write_time, tc_metrics_now_us() - began_us);
    if (status != TC_OK) {
        tc_counter_add(&host->write_failures, 1);
        TC_LOG(TC_LOG_ERROR, "cannot write; this node is silent until it can",
               TC_LOG_TEXT("error", tc_last_error()));
    }
    TC_EACH_SHARD (shard, status == TC_OK ? shards : 0) {
        tc_counter_add(&host->copied_bytes, tc_blob_view(host->writes[shard].chunk).len);
    }
    tc_compactor_take(&host->compactor, &deleted_ranges);
    release_writes(host, shards);
    pthread_mutex_lock(&host->lock);
    if (status != TC_OK) {
        tc_host_go_offline(host);
    }
    TC_EACH_SHARD (shard, host->online ? shards : 0) {
        tc_replica_written(host->replicas[shard]);
    }
    pthread_mutex_unlock(&host->lock);
}

int64_t tc_host_write_step(void *context)
{
    tc_host *host = context;
    if (tc_clock_monotonic_ms() >= host->check_disk_ms) {
        check_disk(host);
        host->check_disk_ms = tc_clock_monotonic_ms() + CHECK_DISK_MS;
    }
    pthread_mutex_lock(&host->lock);
    tc_shard_set shards = host->writes_due;
    host->writes_due = 0;
    pthread_mutex_unlock(&host->lock);
    if (shards != 0) {
        do_writes(host, shards);
    }
    return CHECK_DISK_MS;
}
