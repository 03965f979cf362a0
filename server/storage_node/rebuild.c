#include "server/storage_node/rebuild.h"
#include "server/cluster/protocol.h"

tc_node_health tc_rebuild_health(tc_store *store)
{
    const tc_damage *damage = tc_store_damage(store);
    return (tc_node_health){damage->is_found, damage->shards};
}

/* A node that has just left the others' sets may still have the only readable copy. */
static tc_shard_set shards_of(const tc_cluster_map *cluster_map, tc_node_id node)
{
    return tc_cluster_map_in_sync(cluster_map, node) | tc_cluster_map_targeted(cluster_map, node);
}

static const tc_node_entry *node_at(const tc_cluster_map *cluster_map, const char *address)
{
    const tc_node_entry *found = NULL;
    TC_EACH_NODE (node, &cluster_map->node_list) {
        found =
            node->state != TC_NODE_REMOVED && strcmp(node->address, address) == 0 ? node : found;
    }
    return found;
}

/* The node's shards whose witness is missing, or no longer has a sound copy. */
static tc_shard_set lacking_witness(const tc_cluster_map *cluster_map, tc_node_id node,
                                    const tc_witnesses *witnesses)
{
    tc_shard_set lacking = 0;
    TC_EACH_SHARD (shard, shards_of(cluster_map, node)) {
        lacking |= tc_cluster_map_is_sound(cluster_map, shard, witnesses->of[shard])
                       ? 0
                       : TC_SHARD_BIT(shard);
    }
    return lacking;
}

/* ---- Finding witnesses ---- */

/* A node that cannot read its copy tells the cluster, and is then not asked again. */
static bool reads_its_copy(tc_witness_search *search, tc_node_id node, unsigned shard)
{
    enum {
        TIMEOUT_MS = 3600000
    };
    tc_call *call;
    tc_cursor checksum;
    pthread_mutex_lock(&search->lock);
    tc_status status = search->is_stopping
                           ? TC_ERR_UNAVAILABLE
                           : tc_cluster_call(search->cluster, node, TC_INTERNAL_METHOD(Checksum),
                                             NULL, TIMEOUT_MS, &search->call);
    call = search->call;
    pthread_mutex_unlock(&search->lock);
    TC_THEN(status, tc_call_send(call, tc_bytes_at(&(uint8_t){(uint8_t)shard}, 1), true));
    TC_THEN(status, tc_internal_receive(call, &checksum));
    pthread_mutex_lock(&search->lock);
    search->call = NULL;
    search->found.of[shard] = status == TC_OK ? node : search->found.of[shard];
    pthread_mutex_unlock(&search->lock);
    tc_call_free(call);
    return status == TC_OK;
}

static int64_t search_step(void *context)
{
    enum {
        AGAIN_MS = 250
    };
    tc_witness_search *search = context;
    tc_witnesses known = tc_witness_search_result(search);
    tc_cluster_map *cluster_map;
    if (tc_cluster_copy_map(search->cluster, &cluster_map) != TC_OK) {
        return AGAIN_MS;
    }
    const tc_node_entry *self = node_at(cluster_map, search->address);
    TC_EACH_SHARD (shard, self != NULL ? lacking_witness(cluster_map, self->id, &known) : 0) {
        const tc_members *others = &cluster_map->configs[shard].in_sync;
        for (size_t i = 0; i < others->count; i++) {
            tc_node_id other = others->ids[(shard + i) % others->count];
            if (other != self->id && tc_cluster_map_is_sound(cluster_map, shard, other) &&
                reads_its_copy(search, other, shard)) {
                break;
            }
        }
    }
    free(cluster_map);
    return AGAIN_MS;
}

tc_status tc_witness_search_start(tc_witness_search *search, tc_cluster *cluster,
                                  const char *address)
{
    search->cluster = cluster;
    search->address = address;
    return tc_worker_start(&search->worker, search_step, search);
}

tc_witnesses tc_witness_search_result(tc_witness_search *search)
{
    pthread_mutex_lock(&search->lock);
    tc_witnesses found = search->found;
    pthread_mutex_unlock(&search->lock);
    return found;
}

void tc_witness_search_stop(tc_witness_search *search)
{
    pthread_mutex_lock(&search->lock);
    search->is_stopping = true;
    if (search->call != NULL) {
        tc_call_cancel(search->call);
    }
    pthread_mutex_unlock(&search->lock);
    tc_worker_stop(&search->worker);
}

/* ---- Deciding ---- */

bool tc_rebuild_others_have(const tc_cluster_map *cluster_map, tc_node_id node, tc_shard_set shards)
{
    TC_EACH_SHARD (shard, shards) {
        if (!tc_cluster_map_has_sound_copy(cluster_map, shard, node)) {
            return false;
        }
    }
    return true;
}

bool tc_rebuild_is_due(const tc_cluster_map *cluster_map, tc_node_id node,
                       const tc_witnesses *witnesses)
{
    TC_EACH_SHARD (shard, tc_cluster_map_in_sync(cluster_map, node)) {
        const tc_members *target = &cluster_map->node_list.targets[shard];
        for (size_t i = 0; i < target->count; i++) {
            tc_node_id other = target->ids[i];
            if (other != node && !(tc_cluster_map_is_alive(cluster_map, other) &&
                                   tc_members_has(&cluster_map->configs[shard].in_sync, other))) {
                return false;
            }
        }
    }
    return lacking_witness(cluster_map, node, witnesses) == 0;
}

static tc_status claim(tc_registry *registry, const char *address, const tc_witnesses *witnesses,
                       tc_cluster_map *cluster_map, tc_node_list *after)
{
    TC_TRY(tc_registry_read(registry, cluster_map));
    const tc_node_entry *self = node_at(cluster_map, address);
    if (self == NULL || cluster_map->node_list.plan == 0) {
        return TC_FAIL(TC_ERR_NOT_FOUND, "the cluster has no node at %s", address);
    }
    if (cluster_map->node_list.copies == 1 && tc_cluster_map_in_sync(cluster_map, self->id) != 0) {
        return TC_FAIL(TC_ERR_NOT_FOUND, "the cluster keeps no other copy");
    }
    if (lacking_witness(cluster_map, self->id, witnesses) != 0) {
        return TC_FAIL(TC_ERR_UNAVAILABLE,
                       "the running nodes have yet to show a sound copy of each shard");
    }
    tc_node_entry successor = *self;
    successor.id = tc_node_list_random_id();
    successor.seeds = 0;
    *after = cluster_map->node_list;
    TC_TRY(tc_node_list_admit(after, &successor));
    after->nodes[self - cluster_map->node_list.nodes].state = self->state;
    return tc_registry_swap_node_list(registry, &cluster_map->node_list, after, NULL);
}

tc_status tc_rebuild_claim(tc_cluster *cluster, const char *address, const tc_witnesses *witnesses)
{
    tc_cluster_map *cluster_map = NULL;
    tc_node_list *after = NULL;
    tc_status status = TC_NEW(cluster_map, 1);
    TC_THEN(status, TC_NEW(after, 1));
    TC_THEN(status, claim(tc_cluster_registry(cluster), address, witnesses, cluster_map, after));
    free(cluster_map);
    free(after);
    return status;
}
