#include "server/storage_node/rebuild.h"

tc_node_health tc_rebuild_health(tc_store *store)
{
    const tc_damage *damage = tc_store_damage(store);
    return (tc_node_health){damage->is_found, damage->shards};
}

bool tc_rebuild_loses_nothing(const tc_cluster_map *cluster_map, tc_node_id node)
{
    TC_EACH_SHARD (shard, tc_cluster_map_in_sync(cluster_map, node)) {
        if (!tc_cluster_map_has_sound_copy(cluster_map, shard, node)) {
            return false;
        }
    }
    return true;
}

bool tc_rebuild_is_due(const tc_cluster_map *cluster_map, tc_node_id node)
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
    return tc_rebuild_loses_nothing(cluster_map, node);
}

static tc_status claim(tc_registry *registry, const char *address, bool still_works,
                       tc_cluster_map *cluster_map, tc_node_list *after)
{
    TC_TRY(tc_registry_read(registry, cluster_map));
    const tc_node_entry *self = NULL;
    TC_EACH_NODE (node, &cluster_map->node_list) {
        self = node->state != TC_NODE_REMOVED && strcmp(node->address, address) == 0 ? node : self;
    }
    if (self == NULL || cluster_map->node_list.plan == 0) {
        return TC_FAIL(TC_ERR_NOT_FOUND, "the cluster has no node at %s", address);
    }
    if (cluster_map->node_list.copies == 1 && tc_cluster_map_in_sync(cluster_map, self->id) != 0) {
        return TC_FAIL(TC_ERR_NOT_FOUND, "the cluster keeps no other copy");
    }
    if (!(still_works ? tc_rebuild_is_due : tc_rebuild_loses_nothing)(cluster_map, self->id)) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, "the running nodes lack a sound copy of some shard");
    }
    tc_node_entry successor = *self;
    successor.id = tc_node_list_random_id();
    successor.seeds = 0;
    *after = cluster_map->node_list;
    TC_TRY(tc_node_list_admit(after, &successor));
    after->nodes[self - cluster_map->node_list.nodes].state = self->state;
    return tc_registry_swap_node_list(registry, &cluster_map->node_list, after, NULL);
}

tc_status tc_rebuild_claim(tc_cluster *cluster, const char *address, bool still_works)
{
    tc_cluster_map *cluster_map = NULL;
    tc_node_list *after = NULL;
    tc_status status = TC_NEW(cluster_map, 1);
    TC_THEN(status, TC_NEW(after, 1));
    TC_THEN(status, claim(tc_cluster_registry(cluster), address, still_works, cluster_map, after));
    free(cluster_map);
    free(after);
    return status;
}
