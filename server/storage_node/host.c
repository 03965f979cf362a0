/* host: the replicas' clock, messages and dealings with etcd. */
#include "base/clock.h"
#include "server/observe/log.h"
#include "server/storage_node/host_state.h"

enum {
    /* How long a stopping node waits to hand its shards over. After that they fail over. */
    LEAVE_MS = 3000,
    LEAVE_POLL_MS = 10
};

static void send(tc_replica_host *actions, const tc_replica_message *message)
{
    tc_replica_slot *slot = (tc_replica_slot *)actions;
    tc_transport_send(slot->host->transport, slot->shard, message);
}

static void queue_swap(tc_replica_host *actions, const tc_shard_config *config,
                       const tc_shard_config *next)
{
    tc_replica_slot *slot = (tc_replica_slot *)actions;
    tc_host *host = slot->host;
    host->swap_from[slot->shard] = *config;
    host->swap_to[slot->shard] = *next;
    host->swaps_due |= TC_SHARD_BIT(slot->shard);
    tc_worker_wake(&host->swapper);
}

static bool seems_dead(tc_replica_host *actions, tc_node_id node)
{
    tc_host *host = ((tc_replica_slot *)actions)->host;
    return !tc_cluster_map_is_alive(&host->cluster_map, node) ||
           tc_transport_has_failed(host->transport, node);
}

static void log_swap(unsigned shard, const tc_shard_config *config)
{
    tc_buf primary = {0}, in_sync = {0};
    tc_buf_printf(&primary, TC_NODE_FORMAT, config->primary);
    for (size_t i = 0; i < config->in_sync.count; i++) {
        tc_buf_printf(&in_sync, "%s" TC_NODE_FORMAT, i > 0 ? "," : "", config->in_sync.ids[i]);
    }
    TC_LOG(TC_LOG_INFO, "changed a shard", TC_LOG_NUMBER("shard", shard),
           TC_LOG_NUMBER("epoch", config->term), TC_LOG_TEXT("primary", tc_buf_text(&primary)),
           TC_LOG_TEXT("in_sync", tc_buf_text(&in_sync)));
    tc_buf_free(&primary);
    tc_buf_free(&in_sync);
}

static int64_t swap_step(void *context)
{
    tc_host *host = context;
    tc_shard_config from[TC_SHARDS], to[TC_SHARDS];
    pthread_mutex_lock(&host->lock);
    tc_shard_set shards = host->swaps_due;
    host->swaps_due = 0;
    memcpy(from, host->swap_from, sizeof from);
    memcpy(to, host->swap_to, sizeof to);
    pthread_mutex_unlock(&host->lock);

    /* After a failure the replicas ask again, and the cluster's follower logs that etcd is away. */
    if (tc_registry_swap_configs(tc_cluster_registry(host->cluster), from, to, &shards) != TC_OK) {
        return TC_UNTIL_WOKEN_MS;
    }
    pthread_mutex_lock(&host->lock);
    TC_EACH_SHARD (shard, host->online ? shards : 0) {
        tc_replica_observe(host->replicas[shard], &to[shard]);
    }
    pthread_cond_broadcast(&host->confirming);
    pthread_mutex_unlock(&host->lock);
    TC_EACH_SHARD (shard, shards) {
        tc_counter_add(&host->swaps, 1);
        log_swap(shard, &to[shard]);
    }
    return TC_UNTIL_WOKEN_MS;
}

/* Needs the lock. A damaged copy goes on storing batches, which takes no reading, and so still
 * counts. */
static void avoid_unfit_primaries(tc_host *host, unsigned shard)
{
    const tc_cluster_map *cluster_map = &host->cluster_map;
    const tc_members *in_sync = &cluster_map->configs[shard].in_sync;
    tc_members damaged = {0}, unfit = {0};
    for (size_t i = 0; i < in_sync->count; i++) {
        size_t node = tc_node_list_index(&cluster_map->node_list, in_sync->ids[i]);
        if (node == cluster_map->node_list.node_count) {
            continue;
        }
        bool is_damaged =
            tc_shards_have(in_sync->ids[i] == host->self ? tc_store_damage(host->store)->shards
                                                         : cluster_map->health[node].damaged_shards,
                           shard);
        if (is_damaged) {
            tc_members_add(&damaged, in_sync->ids[i]);
        }
        if (is_damaged || cluster_map->unreachable[node]) {
            tc_members_add(&unfit, in_sync->ids[i]);
        }
    }
    tc_replica_avoid(host->replicas[shard], unfit.count < in_sync->count ? &unfit : &damaged);
}

static int64_t tick_step(void *context)
{
    tc_host *host = context;
    pthread_mutex_lock(&host->lock);
    int64_t now_ms = tc_clock_monotonic_ms();
    TC_EACH_SHARD (shard, host->online ? TC_ALL_SHARDS : 0) {
        avoid_unfit_primaries(host, shard);
        tc_replica_tick(host->replicas[shard], now_ms);
        tc_replica_set_availability(host->replicas[shard], host->availability);
    }
    pthread_cond_broadcast(&host->confirming);
    pthread_mutex_unlock(&host->lock);
    return TC_REPLICA_TICK_MS;
}

void tc_host_show_cluster_map(tc_host *host)
{
    const tc_node_list *node_list = &host->cluster_map.node_list;
    TC_EACH_SHARD (shard, host->online ? TC_ALL_SHARDS : 0) {
        tc_replica_observe(host->replicas[shard], &host->cluster_map.configs[shard]);
        tc_replica_place(host->replicas[shard], node_list->plan, &node_list->targets[shard]);
    }
}

/* A node that is away may run any release, so packing starts once all have been seen at work. */
static void decide_packing(tc_host *host)
{
    const tc_cluster_map *map = &host->cluster_map;
    bool are_all_alive = map->node_list.plan > 0;
    for (size_t i = 0; i < map->node_list.node_count; i++) {
        are_all_alive &= map->alive[i];
    }
    if (are_all_alive || map->has_first_release) {
        tc_store_set_packs_history(host->store, !map->has_first_release);
    }
}

void tc_host_observe(void *context, const tc_cluster_map *cluster_map)
{
    tc_host *host = context;
    pthread_mutex_lock(&host->lock);
    host->cluster_map = *cluster_map;
    decide_packing(host);
    tc_host_show_cluster_map(host);
    pthread_mutex_unlock(&host->lock);
}

void tc_host_deliver(tc_host *host, unsigned shard, const tc_replica_message *message)
{
    pthread_mutex_lock(&host->lock);
    if (host->online) {
        tc_replica_receive(host->replicas[shard], message);
    }
    pthread_mutex_unlock(&host->lock);
    if (message->kind == TC_REPLICA_MESSAGE_REPLY) {
        pthread_cond_broadcast(&host->confirming);
    }
}

tc_status tc_host_start(tc_node_id self, tc_cluster *cluster, tc_store *store,
                        const char *directory, tc_host **host)
{
    TC_TRY(TC_NEW(*host, 1));
    tc_host *made = *host;
    made->gate = tc_host_gate_interface();
    made->self = self;
    made->cluster = cluster;
    made->store = store;
    made->directory = directory;
    made->disk_reserve = -1;
    tc_store_set_packs_history(store, false);
    pthread_mutex_init(&made->lock, NULL);
    pthread_cond_init(&made->confirming, NULL);
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        made->slots[shard] = (tc_replica_slot){
            {send, tc_host_queue_write, queue_swap, tc_host_settle, seems_dead}, made, shard};
    }
    tc_status status = tc_transport_new(cluster, store, &made->transport);
    TC_THEN(status, tc_host_go_online(made));
    TC_THEN(status, tc_compactor_start(&made->compactor, store));
    TC_THEN(status, tc_worker_start(&made->writer, tc_host_write_step, made));
    TC_THEN(status, tc_worker_start(&made->swapper, swap_step, made));
    TC_THEN(status, tc_worker_start(&made->ticker, tick_step, made));
    if (status != TC_OK) {
        tc_host_free(made);
        *host = NULL;
    }
    return status;
}

/* Whether some shard counts on this node and could do without it. Needs the lock. */
static bool has_duties_to_pass(const tc_host *host)
{
    TC_EACH_SHARD (shard,
                   host->online ? tc_cluster_map_in_sync(&host->cluster_map, host->self) : 0) {
        const tc_shard_config *config = &host->cluster_map.configs[shard];
        if (config->in_sync.count > tc_shard_config_quorum(config)) {
            return true;
        }
    }
    return false;
}

static void stop_replicas(tc_host *host)
{
    tc_worker_stop(&host->writer);
    pthread_mutex_lock(&host->lock);
    host->left = true;
    tc_host_go_offline(host);
    pthread_mutex_unlock(&host->lock);
}

void tc_host_leave(tc_host *host)
{
    int64_t deadline_ms = tc_clock_monotonic_ms() + LEAVE_MS;
    for (bool waits = true; waits; tc_clock_sleep_ms(LEAVE_POLL_MS)) {
        pthread_mutex_lock(&host->lock);
        host->availability = TC_LEAVING;
        waits = has_duties_to_pass(host);
        pthread_mutex_unlock(&host->lock);
        waits = waits && tc_cluster_reaches_etcd(host->cluster) &&
                tc_clock_monotonic_ms() < deadline_ms;
    }
    stop_replicas(host);
}

void tc_host_free(tc_host *host)
{
    if (host != NULL) {
        stop_replicas(host);
        tc_worker_stop(&host->ticker);
        tc_worker_stop(&host->swapper);
        tc_compactor_stop(&host->compactor);
        tc_transport_free(host->transport);
        tc_host_drop_disk_reserve(host);
        pthread_cond_destroy(&host->confirming);
        pthread_mutex_destroy(&host->lock);
        free(host);
    }
}

tc_gate *tc_host_gate(tc_host *host)
{
    return &host->gate;
}
