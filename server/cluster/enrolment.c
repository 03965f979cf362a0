#include "server/cluster/enrolment.h"

#include "base/clock.h"
#include "server/cluster/placement.h"
#include "server/cluster/shelf.h"
#include "server/observe/log.h"
#include "storage/shard.h"
#include "storage/snapshot.h"

#include <sodium.h>
#include <stdio.h>

enum {
    DEFAULT_COPIES = 3,
    FRESH_MS = 2500 /* an older atlas says nothing of who is alive */
};

static uint64_t random_id(void)
{
    uint64_t id = 0;
    while (id == 0) {
        randombytes_buf(&id, sizeof id);
    }
    return id;
}

static tc_status find_seeds(const tc_enrolment *e, tc_shard_set *seeds)
{
    *seeds = e->badge.seeds;
    if (e->badge.cluster != 0 || *seeds != 0) {
        return TC_OK;
    }
    tc_snapshot snapshot;
    tc_status status = tc_snapshot_open(e->store, &snapshot);
    TC_THEN(status, tc_shards_in_use(snapshot.view, seeds));
    tc_snapshot_close(&snapshot);
    *seeds = *seeds != 0 ? TC_ALL_SHARDS : 0;
    return status;
}

static tc_status check_cluster(const tc_enrolment *e, const tc_roster *roster)
{
    if (e->badge.cluster != 0 && e->badge.cluster != roster->cluster) {
        return TC_FAIL(TC_ERR_INVALID, "the data directory belongs to a cluster that this etcd "
                                       "does not have under that name; check --etcd and --cluster");
    }
    if (e->copies != 0 && roster->cluster != 0 && e->copies != roster->copies) {
        return TC_FAIL(TC_ERR_INVALID,
                       "the cluster keeps %zu copies, which --replicas cannot change",
                       roster->copies);
    }
    return TC_OK;
}

static bool others_have_all(const tc_atlas *atlas, tc_node_id node)
{
    TC_EACH_SHARD (shard, tc_atlas_in_sync(atlas, node)) {
        const tc_members *in_sync = &atlas->configs[shard].in_sync;
        bool has_other = false;
        for (size_t i = 0; i < in_sync->count; i++) {
            has_other |= in_sync->ids[i] != node && tc_atlas_is_alive(atlas, in_sync->ids[i]);
        }
        if (!has_other) {
            return false;
        }
    }
    return true;
}

/* A disk that has missed a boot is an old image, and may lack what its id has acknowledged. As a
 * new node it gives its data up, so that must not be the last there is. */
static tc_status begin_boot(tc_enrolment *e, const tc_atlas *atlas)
{
    const tc_roster_node *listed = tc_roster_listed(&atlas->roster, e->badge.id);
    bool is_old_image = listed != NULL && listed->boot > e->badge.boot;
    if (is_old_image && !others_have_all(atlas, e->badge.id)) {
        return TC_FAIL(TC_ERR_INVALID,
                       "the data directory is an old copy, and no running node has the newer data; "
                       "start one that has, or restore a backup into a new cluster");
    }
    if (is_old_image) {
        TC_LOG(TC_LOG_WARN, "the data directory is an old copy, and joins as a new node");
    }
    if (is_old_image || e->badge.id == 0) {
        e->badge.id = random_id();
    }
    e->badge.boot++;
    return tc_badge_store(e->store, &e->badge, (tc_bytes){0});
}

static tc_status stamp(tc_enrolment *e, uint64_t cluster, tc_shard_set seeds)
{
    tc_batch copies = {0};
    tc_shelf_seed(seeds, &copies);
    e->badge.cluster = cluster;
    e->badge.seeds = 0;
    tc_status status = tc_buf_status(&copies);
    TC_THEN(status, tc_badge_store(e->store, &e->badge, tc_buf_view(&copies)));
    tc_buf_free(&copies);
    return status;
}

static tc_status enlist(tc_enrolment *e, const tc_atlas *atlas, tc_roster *after)
{
    tc_registry *registry = tc_cluster_registry(e->cluster);
    tc_roster_node self = {0};
    TC_TRY(find_seeds(e, &self.seeds));
    TC_TRY(begin_boot(e, atlas));
    self.id = e->badge.id;
    self.boot = e->badge.boot;
    snprintf(self.address, sizeof self.address, "%s", e->address);

    *after = atlas->roster;
    if (after->cluster == 0) {
        after->cluster = random_id();
        after->copies = e->copies != 0 ? e->copies : DEFAULT_COPIES;
    }
    TC_TRY(tc_roster_admit(after, &self));
    if (after->plan > 0) {
        tc_placement_balance(after);
    }
    TC_TRY(tc_registry_announce(registry, self.id, &e->lease));
    return tc_registry_swap_roster(registry, &atlas->roster, after, NULL);
}

static void keep_lease(tc_enrolment *e)
{
    tc_registry *registry = tc_cluster_registry(e->cluster);
    if (tc_etcd_renew(registry->etcd, e->lease) == TC_ERR_NOT_FOUND &&
        tc_registry_announce(registry, e->badge.id, &e->lease) == TC_OK) {
        TC_LOG(TC_LOG_WARN, "the lease had expired, and has been renewed");
    }
}

static void found(tc_enrolment *e, const tc_atlas *atlas, tc_roster *after)
{
    for (size_t i = 0; i < after->node_count; i++) {
        tc_roster_node *node = &after->nodes[i];
        node->state =
            node->state == TC_NODE_ACTIVE && !atlas->alive[i] ? TC_NODE_LOST : node->state;
    }
    tc_shard_set seeds = tc_roster_seeds(after);
    if (tc_roster_count(after, TC_NODE_ACTIVE) >= after->copies &&
        (seeds == 0 || seeds == TC_ALL_SHARDS)) {
        tc_shard_config configs[TC_SHARDS];
        tc_placement_found(after, configs);
        if (tc_registry_swap_roster(tc_cluster_registry(e->cluster), &atlas->roster, after,
                                    configs) == TC_OK) {
            TC_LOG(TC_LOG_INFO, "founded the cluster", TC_LOG_NUMBER("copies", after->copies));
        }
    }
}

static tc_status join(tc_enrolment *e, tc_atlas *atlas, tc_roster *after)
{
    tc_registry *registry = tc_cluster_registry(e->cluster);
    TC_TRY(tc_registry_read(registry, atlas));
    TC_TRY(tc_badge_load(e->store, &e->badge));
    TC_TRY(check_cluster(e, &atlas->roster));
    const tc_roster_node *self = tc_roster_listed(&atlas->roster, e->badge.id);
    if (e->lease != 0 && self != NULL && self->boot == e->badge.boot) {
        keep_lease(e);
    } else {
        TC_TRY(enlist(e, atlas, after));
        TC_TRY(tc_registry_read(registry, atlas));
    }
    if (atlas->roster.plan == 0) {
        *after = atlas->roster;
        found(e, atlas, after);
        TC_TRY(tc_registry_read(registry, atlas));
    }
    self = tc_roster_listed(&atlas->roster, e->badge.id);
    if (atlas->roster.plan == 0 || self == NULL) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, "the cluster is waiting for more storage nodes");
    }
    return e->badge.cluster == 0 ? stamp(e, atlas->roster.cluster, self->seeds) : TC_OK;
}

tc_status tc_enrolment_join(tc_enrolment *enrolment)
{
    tc_atlas *atlas = NULL;
    tc_roster *after = NULL;
    tc_status status = TC_NEW(atlas, 1);
    TC_THEN(status, TC_NEW(after, 1));
    TC_THEN(status, join(enrolment, atlas, after));
    free(atlas);
    free(after);
    return status;
}

/* The first node whose state should change, and what to. One is lost only if others can take its
 * place. */
static size_t find_change(const tc_enrolment *e, const tc_atlas *atlas, tc_node_state *state)
{
    const tc_roster *roster = &atlas->roster;
    bool has_spare = tc_roster_count(roster, TC_NODE_ACTIVE) > roster->copies;
    for (size_t i = 0; i < roster->node_count; i++) {
        const tc_roster_node *node = &roster->nodes[i];
        bool is_gone =
            !atlas->alive[i] && atlas->read_ms - e->others[i].seen_ms >= e->repair_after_ms;
        *state = node->state == TC_NODE_LOST && node->id == e->badge.id  ? TC_NODE_ACTIVE
                 : node->state == TC_NODE_ACTIVE && is_gone && has_spare ? TC_NODE_LOST
                                                                         : node->state;
        if (*state != node->state) {
            return i;
        }
    }
    return roster->node_count;
}

static void repair(tc_enrolment *e, const tc_atlas *atlas, tc_roster *after)
{
    tc_node_state state = TC_NODE_ACTIVE;
    size_t at = find_change(e, atlas, &state);
    if (at == after->node_count) {
        return;
    }
    after->nodes[at].state = state;
    tc_placement_balance(after);
    if (tc_registry_swap_roster(tc_cluster_registry(e->cluster), &atlas->roster, after, NULL) ==
        TC_OK) {
        TC_LOG(TC_LOG_WARN, "placed the shards anew",
               TC_LOG_TEXT("address", after->nodes[at].address),
               TC_LOG_TEXT("state", tc_node_state_name(state)));
    }
}

static tc_status tend(tc_enrolment *e, const tc_atlas *atlas, tc_roster *after)
{
    int64_t now_ms = tc_clock_monotonic_ms();
    bool fresh = now_ms - atlas->read_ms < FRESH_MS;
    for (size_t i = 0; i < atlas->roster.node_count; i++) {
        if (!fresh || atlas->alive[i] || e->others[i].id != atlas->roster.nodes[i].id) {
            e->others[i].id = atlas->roster.nodes[i].id;
            e->others[i].seen_ms = now_ms;
        }
    }
    if (!fresh || atlas->roster.cluster == 0) {
        return TC_OK;
    }
    const tc_roster_node *self = tc_roster_listed(&atlas->roster, e->badge.id);
    if (self == NULL || self->boot != e->badge.boot) {
        return TC_FAIL(
            TC_ERR_DENIED,
            "this node has been removed from the cluster, or another has taken its place");
    }
    *after = atlas->roster;
    repair(e, atlas, after);
    return TC_OK;
}

tc_status tc_enrolment_tend(tc_enrolment *enrolment)
{
    keep_lease(enrolment);
    tc_atlas *atlas = NULL;
    tc_roster *after = NULL;
    bool has_memory =
        tc_cluster_atlas(enrolment->cluster, &atlas) == TC_OK && TC_NEW(after, 1) == TC_OK;
    tc_status status = has_memory ? tend(enrolment, atlas, after) : TC_OK;
    free(atlas);
    free(after);
    return status;
}

void tc_enrolment_leave(tc_enrolment *enrolment)
{
    if (enrolment->lease != 0 && tc_cluster_reaches_etcd(enrolment->cluster) &&
        tc_etcd_revoke(tc_cluster_registry(enrolment->cluster)->etcd, enrolment->lease) == TC_OK) {
        enrolment->lease = 0;
    }
}
