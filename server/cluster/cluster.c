#include "server/cluster/cluster.h"

#include "base/address.h"
#include "base/worker.h"
#include "server/cluster/protocol.h"
#include "server/observe/log.h"

#include <stdatomic.h>

enum {
    WATCH_MS = 1000, /* then it reads again, which shows whether etcd is still there */
    RETRY_MS = 200
};

struct tc_cluster {
    tc_registry registry;
    const tc_rpc_credentials *tls;
    tc_worker follower;
    uint64_t id;
    tc_cluster_listener *listener;
    void *context;
    tc_cluster_map reading;
    atomic_bool cut_off;

    pthread_mutex_t lock;
    tc_cluster_map cluster_map;
    tc_channel *channels[TC_MAX_NODES]; /* as the node list's nodes; NULL until needed */
};

tc_status tc_cluster_open(const tc_cluster_options *options, tc_cluster **cluster)
{
    TC_TRY(TC_NEW(*cluster, 1));
    (*cluster)->tls = options->tls;
    pthread_mutex_init(&(*cluster)->lock, NULL);
    tc_status status =
        tc_registry_open(options->etcd, options->name, options->tls, &(*cluster)->registry);
    if (status != TC_OK) {
        tc_cluster_close(*cluster);
        *cluster = NULL;
    }
    return status;
}

void tc_cluster_close(tc_cluster *cluster)
{
    if (cluster != NULL) {
        tc_cluster_unfollow(cluster);
        for (size_t i = 0; i < TC_MAX_NODES; i++) {
            tc_channel_close(cluster->channels[i]);
        }
        tc_registry_close(&cluster->registry);
        pthread_mutex_destroy(&cluster->lock);
        free(cluster);
    }
}

tc_status tc_cluster_renew(tc_cluster *cluster, const tc_rpc_credentials *tls)
{
    tc_status status = tc_etcd_set_credentials(cluster->registry.etcd, tls);
    pthread_mutex_lock(&cluster->lock);
    cluster->tls = tls;
    for (size_t i = 0; i < TC_MAX_NODES; i++) {
        if (cluster->channels[i] != NULL) {
            TC_THEN(status, tc_channel_renew(cluster->channels[i], tls));
        }
    }
    pthread_mutex_unlock(&cluster->lock);
    return status;
}

tc_registry *tc_cluster_registry(tc_cluster *cluster)
{
    return &cluster->registry;
}

static void adopt(tc_cluster *cluster, const tc_cluster_map *cluster_map)
{
    pthread_mutex_lock(&cluster->lock);
    for (size_t i = 0; i < TC_MAX_NODES; i++) {
        const tc_node_entry *was = &cluster->cluster_map.node_list.nodes[i],
                            *is = &cluster_map->node_list.nodes[i];
        /* For a node that has just started, a new channel does not wait out a backoff. */
        if (was->id != is->id || was->boot != is->boot ||
            (is->state == TC_NODE_REMOVED && was->state != is->state)) {
            tc_channel_close(cluster->channels[i]);
            cluster->channels[i] = NULL;
        }
    }
    cluster->cluster_map = *cluster_map;
    pthread_mutex_unlock(&cluster->lock);
}

tc_status tc_cluster_refresh(tc_cluster *cluster)
{
    const tc_node_list *node_list = &cluster->reading.node_list;
    TC_TRY(tc_registry_read(&cluster->registry, &cluster->reading));
    if ((cluster->id != 0 && node_list->cluster != cluster->id) ||
        (node_list->plan == 0 && cluster->cluster_map.node_list.plan > 0)) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, "etcd no longer has this cluster");
    }
    adopt(cluster, &cluster->reading);
    return TC_OK;
}

static int64_t follow(void *context)
{
    tc_cluster *cluster = context;
    bool cut_off = tc_cluster_refresh(cluster) != TC_OK;
    if (cut_off && !cluster->cut_off) {
        TC_LOG(TC_LOG_WARN, "cannot read etcd; keeping the last cluster map",
               TC_LOG_TEXT("error", tc_last_error()));
    } else if (!cut_off && cluster->cut_off) {
        TC_LOG(TC_LOG_INFO, "reading etcd again");
    }
    cluster->cut_off = cut_off;
    if (cut_off) {
        return RETRY_MS;
    }
    if (cluster->listener != NULL) {
        cluster->listener(cluster->context, &cluster->reading);
    }
    tc_registry *registry = &cluster->registry;
    return tc_etcd_wait(registry->etcd, tc_bytes_text(registry->prefix), cluster->reading.revision,
                        WATCH_MS) == TC_OK
               ? 0
               : RETRY_MS;
}

tc_status tc_cluster_follow(tc_cluster *cluster, uint64_t id, tc_cluster_listener *listener,
                            void *context)
{
    cluster->id = id;
    cluster->listener = listener;
    cluster->context = context;
    return tc_worker_start(&cluster->follower, follow, cluster);
}

void tc_cluster_unfollow(tc_cluster *cluster)
{
    if (cluster->follower.running) {
        tc_etcd_interrupt(cluster->registry.etcd);
        tc_worker_stop(&cluster->follower);
    }
}

bool tc_cluster_reaches_etcd(tc_cluster *cluster)
{
    return !cluster->cut_off;
}

tc_status tc_cluster_copy_map(tc_cluster *cluster, tc_cluster_map **cluster_map)
{
    TC_TRY(TC_NEW(*cluster_map, 1));
    pthread_mutex_lock(&cluster->lock);
    **cluster_map = cluster->cluster_map;
    pthread_mutex_unlock(&cluster->lock);
    return TC_OK;
}

static tc_status explain_no_map(const tc_cluster_map *cluster_map)
{
    const tc_node_list *node_list = &cluster_map->node_list;
    tc_shard_set seeds = tc_node_list_seeds(node_list);
    if (cluster_map->read_ms == 0) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, "etcd has not answered yet, so there is no cluster map");
    }
    if (node_list->cluster == 0) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, "no storage node has joined the cluster yet");
    }
    if (seeds != 0 && seeds != TC_ALL_SHARDS) {
        return TC_FAIL(TC_ERR_UNAVAILABLE,
                       "the cluster is waiting for the other parts of its restored data");
    }
    return TC_FAIL(TC_ERR_UNAVAILABLE, "the cluster starts once %zu storage nodes are up",
                   node_list->copies);
}

tc_status tc_cluster_primaries(tc_cluster *cluster, tc_node_id primaries[TC_SHARDS])
{
    pthread_mutex_lock(&cluster->lock);
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        primaries[shard] = cluster->cluster_map.configs[shard].primary;
    }
    tc_status status =
        cluster->cluster_map.node_list.plan > 0 ? TC_OK : explain_no_map(&cluster->cluster_map);
    pthread_mutex_unlock(&cluster->lock);
    return status;
}

/* Needs the lock. */
static tc_status find_channel(tc_cluster *cluster, tc_node_id id, tc_channel **channel)
{
    const tc_node_entry *node = tc_node_list_find(&cluster->cluster_map.node_list, id);
    if (node == NULL) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, "node " TC_NODE_FORMAT " has left the cluster", id);
    }
    tc_channel **slot = &cluster->channels[node - cluster->cluster_map.node_list.nodes];
    if (*slot == NULL) {
        tc_address address;
        TC_TRY(tc_address_parse(tc_bytes_text(node->address), &address));
        if (cluster->tls == NULL && !tc_address_is_loopback(&address)) {
            return TC_FAIL(TC_ERR_UNAVAILABLE, "reaching %s needs --cluster-ca", node->address);
        }
        TC_TRY(tc_channel_open_inner(node->address, cluster->tls, slot));
    }
    *channel = *slot;
    return TC_OK;
}

tc_status tc_cluster_call(tc_cluster *cluster, tc_node_id node, const char *method,
                          const tc_public_key *caller, int64_t timeout_ms, tc_call **call)
{
    char header[TC_INNER_HEADER_BYTES];
    tc_channel *channel = NULL;
    *call = NULL;
    tc_internal_header_write(node, caller, header);
    pthread_mutex_lock(&cluster->lock);
    tc_status status = find_channel(cluster, node, &channel);
    TC_THEN(status, tc_call_start(channel, method, header, timeout_ms, call));
    pthread_mutex_unlock(&cluster->lock);
    return status;
}
