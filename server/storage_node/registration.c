#include "server/storage_node/registration.h"

#include "base/clock.h"
#include "server/cluster/placement.h"
#include "server/observe/log.h"
#include "server/storage_node/rebuild.h"
#include "server/storage_node/replica_store.h"
#include "storage/shard.h"
#include "storage/snapshot.h"

#include <stdio.h>

enum {
    DEFAULT_COPIES = 3,
    FRESH_MS = 2500 /* an older cluster map says nothing of who is alive */
};

static tc_status find_seeds(const tc_registration *e, tc_shard_set *seeds)
{
    *seeds = e->node_identity.seeds;
    if (e->node_identity.cluster != 0 || *seeds != 0) {
        return TC_OK;
    }
    tc_snapshot snapshot;
    tc_status status = tc_snapshot_open(e->store, &snapshot);
    TC_THEN(status, tc_shards_in_use(snapshot.view, seeds));
    tc_snapshot_close(&snapshot);
    *seeds = *seeds != 0 ? TC_ALL_SHARDS : 0;
    return status;
}

static tc_status check_cluster(const tc_registration *e, const tc_node_list *node_list)
{
    if (e->node_identity.cluster != 0 && e->node_identity.cluster != node_list->cluster) {
        return TC_FAIL(TC_ERR_INVALID, "the data directory belongs to a cluster that this etcd "
                                       "does not have under that name; check --etcd and --cluster");
    }
    if (e->copies != 0 && node_list->cluster != 0 && e->copies != node_list->copies) {
        return TC_FAIL(TC_ERR_INVALID,
                       "the cluster keeps %zu copies, which --replicas cannot change",
                       node_list->copies);
    }
    return TC_OK;
}

/* A disk that has missed a boot is an old image, and may lack what its id has acknowledged. As a
 * new node it gives its data up, so that must not be the last there is. */
static tc_status begin_boot(tc_registration *e, const tc_cluster_map *cluster_map)
{
    const tc_node_entry *listed = tc_node_list_find(&cluster_map->node_list, e->node_identity.id);
    bool is_old_image = listed != NULL && listed->boot > e->node_identity.boot;
    if (is_old_image && !tc_rebuild_others_have(cluster_map, listed->id,
                                                tc_cluster_map_in_sync(cluster_map, listed->id))) {
        return TC_FAIL(TC_ERR_INVALID,
                       "the data directory is an old copy, and no running node has the newer data; "
                       "start one that has, or restore a backup into a new cluster");
    }
    if (is_old_image) {
        TC_LOG(TC_LOG_WARN, "the data directory is an old copy, and joins as a new node");
    }
    if (is_old_image || e->node_identity.id == 0) {
        e->node_identity.id = tc_node_list_random_id();
    }
    e->node_identity.boot++;
    return tc_node_identity_save(e->store, &e->node_identity, (tc_bytes){0});
}

static tc_status bind_directory(tc_registration *e, uint64_t cluster, tc_shard_set seeds)
{
    tc_batch copies = {0};
    tc_replica_store_seed(seeds, &copies);
    e->node_identity.cluster = cluster;
    e->node_identity.seeds = 0;
    tc_status status = tc_buf_status(&copies);
    TC_THEN(status, tc_node_identity_save(e->store, &e->node_identity, tc_buf_view(&copies)));
    tc_buf_free(&copies);
    return status;
}

static tc_status announce(tc_registration *e)
{
    tc_node_health health = tc_rebuild_health(e->store);
    TC_TRY(tc_registry_announce(tc_cluster_registry(e->cluster), e->node_identity.id, health,
                                &e->lease));
    e->announced = health;
    return TC_OK;
}

static tc_status add_to_node_list(tc_registration *e, const tc_cluster_map *cluster_map,
                                  tc_node_list *after)
{
    tc_registry *registry = tc_cluster_registry(e->cluster);
    tc_node_entry self = {0};
    TC_TRY(find_seeds(e, &self.seeds));
    TC_TRY(begin_boot(e, cluster_map));
    self.id = e->node_identity.id;
    self.boot = e->node_identity.boot;
    snprintf(self.address, sizeof self.address, "%s", e->address);
    snprintf(self.zone, sizeof self.zone, "%s", e->zone);

    *after = cluster_map->node_list;
    if (after->cluster == 0) {
        after->cluster = tc_node_list_random_id();
        after->copies = e->copies != 0 ? e->copies : DEFAULT_COPIES;
    }
    TC_TRY(tc_node_list_admit(after, &self));
    if (after->plan > 0) {
        tc_placement_balance(after);
    }
    TC_TRY(announce(e));
    return tc_registry_swap_node_list(registry, &cluster_map->node_list, after, NULL);
}

static void keep_lease(tc_registration *e)
{
    tc_node_health health = tc_rebuild_health(e->store);
    bool has_news = health.is_damaged != e->announced.is_damaged ||
                    health.damaged_shards != e->announced.damaged_shards;
    if (has_news && announce(e) == TC_OK) {
        return;
    }
    if (tc_etcd_renew(tc_cluster_registry(e->cluster)->etcd, e->lease) == TC_ERR_NOT_FOUND &&
        announce(e) == TC_OK) {
        TC_LOG(TC_LOG_WARN, "the lease had expired, and has been renewed");
    }
}

static void found(tc_registration *e, const tc_cluster_map *cluster_map, tc_node_list *after)
{
    for (size_t i = 0; i < after->node_count; i++) {
        tc_node_entry *node = &after->nodes[i];
        node->state =
            node->state == TC_NODE_ACTIVE && !cluster_map->alive[i] ? TC_NODE_LOST : node->state;
    }
    tc_shard_set seeds = tc_node_list_seeds(after);
    if (tc_node_list_count(after, TC_NODE_ACTIVE) >= after->copies &&
        (seeds == 0 || seeds == TC_ALL_SHARDS)) {
        tc_shard_config configs[TC_SHARDS];
        tc_placement_bootstrap(after, configs);
        if (tc_registry_swap_node_list(tc_cluster_registry(e->cluster), &cluster_map->node_list,
                                       after, configs) == TC_OK) {
            TC_LOG(TC_LOG_INFO, "founded the cluster", TC_LOG_NUMBER("copies", after->copies));
        }
    }
}

static tc_status join(tc_registration *e, tc_cluster_map *cluster_map, tc_node_list *after)
{
    tc_registry *registry = tc_cluster_registry(e->cluster);
    TC_TRY(tc_registry_read(registry, cluster_map));
    TC_TRY(tc_node_identity_load(e->store, &e->node_identity));
    TC_TRY(check_cluster(e, &cluster_map->node_list));
    const tc_node_entry *self = tc_node_list_find(&cluster_map->node_list, e->node_identity.id);
    if (e->lease != 0 && self != NULL && self->boot == e->node_identity.boot) {
        keep_lease(e);
    } else {
        TC_TRY(add_to_node_list(e, cluster_map, after));
        TC_TRY(tc_registry_read(registry, cluster_map));
    }
    if (cluster_map->node_list.plan == 0) {
        *after = cluster_map->node_list;
        found(e, cluster_map, after);
        TC_TRY(tc_registry_read(registry, cluster_map));
    }
    self = tc_node_list_find(&cluster_map->node_list, e->node_identity.id);
    if (cluster_map->node_list.plan == 0 || self == NULL) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, "the cluster is waiting for more storage nodes");
    }
    return e->node_identity.cluster == 0
               ? bind_directory(e, cluster_map->node_list.cluster, self->seeds)
               : TC_OK;
}

tc_status tc_registration_join(tc_registration *registration)
{
    tc_cluster_map *cluster_map = NULL;
    tc_node_list *after = NULL;
    tc_status status = TC_NEW(cluster_map, 1);
    TC_THEN(status, TC_NEW(after, 1));
    TC_THEN(status, join(registration, cluster_map, after));
    free(cluster_map);
    free(after);
    return status;
}

/* The first node whose state should change, and what to. One is lost only if others can take its
 * place. */
static size_t find_change(const tc_registration *e, const tc_cluster_map *cluster_map,
                          tc_node_state *state)
{
    const tc_node_list *node_list = &cluster_map->node_list;
    bool has_spare = tc_node_list_count(node_list, TC_NODE_ACTIVE) > node_list->copies;
    for (size_t i = 0; i < node_list->node_count; i++) {
        const tc_node_entry *node = &node_list->nodes[i];
        bool is_gone = !cluster_map->alive[i] &&
                       cluster_map->read_ms - e->others[i].seen_ms >= e->repair_after_ms;
        *state = node->state == TC_NODE_LOST && node->id == e->node_identity.id ? TC_NODE_ACTIVE
                 : node->state == TC_NODE_ACTIVE && is_gone && has_spare        ? TC_NODE_LOST
                                                                                : node->state;
        if (*state != node->state) {
            return i;
        }
    }
    return node_list->node_count;
}

static void repair(tc_registration *e, const tc_cluster_map *cluster_map, tc_node_list *after)
{
    tc_node_state state = TC_NODE_ACTIVE;
    size_t at = find_change(e, cluster_map, &state);
    if (at == after->node_count) {
        return;
    }
    after->nodes[at].state = state;
    tc_placement_balance(after);
    if (tc_registry_swap_node_list(tc_cluster_registry(e->cluster), &cluster_map->node_list, after,
                                   NULL) == TC_OK) {
        TC_LOG(TC_LOG_WARN, "placed the shards anew",
               TC_LOG_TEXT("address", after->nodes[at].address),
               TC_LOG_TEXT("state", tc_node_state_name(state)));
    }
}

static tc_status renew(tc_registration *e, const tc_cluster_map *cluster_map, tc_node_list *after)
{
    int64_t now_ms = tc_clock_monotonic_ms();
    bool fresh = now_ms - cluster_map->read_ms < FRESH_MS;
    for (size_t i = 0; i < cluster_map->node_list.node_count; i++) {
        if (!fresh || cluster_map->alive[i] ||
            e->others[i].id != cluster_map->node_list.nodes[i].id) {
            e->others[i].id = cluster_map->node_list.nodes[i].id;
            e->others[i].seen_ms = now_ms;
        }
    }
    if (!fresh || cluster_map->node_list.cluster == 0) {
        return TC_OK;
    }
    const tc_node_entry *self = tc_node_list_find(&cluster_map->node_list, e->node_identity.id);
    if (self == NULL || self->boot != e->node_identity.boot) {
        return TC_FAIL(
            TC_ERR_DENIED,
            "this node has been removed from the cluster, or another has taken its place");
    }
    *after = cluster_map->node_list;
    repair(e, cluster_map, after);
    return TC_OK;
}

tc_status tc_registration_renew(tc_registration *registration)
{
    keep_lease(registration);
    tc_cluster_map *cluster_map = NULL;
    tc_node_list *after = NULL;
    bool has_memory = tc_cluster_copy_map(registration->cluster, &cluster_map) == TC_OK &&
                      TC_NEW(after, 1) == TC_OK;
    tc_status status = has_memory ? renew(registration, cluster_map, after) : TC_OK;
    free(cluster_map);
    free(after);
    return status;
}

void tc_registration_leave(tc_registration *registration)
{
    if (registration->lease != 0 && tc_cluster_reaches_etcd(registration->cluster) &&
        tc_etcd_revoke(tc_cluster_registry(registration->cluster)->etcd, registration->lease) ==
            TC_OK) {
        registration->lease = 0;
    }
}
