/* nodes: draining, resuming and removing a storage node. Each is one swap of the node list; the
 * shards' primaries do the rest, whether or not the command is still waiting. */
#include "base/clock.h"
#include "server/cluster/placement.h"
#include "server/operator/commands.h"

#include <stdio.h>

enum {
    SWAP_TRIES = 8,
    POLL_MS = 250,
    STUCK_MS = 600000
};

static tc_status find_node(tc_node_list *node_list, const char *name, tc_node_entry **found)
{
    TC_EACH_NODE (node, node_list) {
        char id[TC_NODE_NAME_BYTES];
        snprintf(id, sizeof id, TC_NODE_FORMAT, node->id);
        if (node->state != TC_NODE_REMOVED &&
            (strcmp(name, id) == 0 || strcmp(name, node->address) == 0)) {
            *found = node;
            return TC_OK;
        }
    }
    return TC_FAIL(TC_ERR_INVALID, "the cluster has no node '%s'; timecryptd status lists them",
                   name);
}

static tc_status check_removable(const tc_cluster_map *cluster_map, tc_node_id node)
{
    tc_shard_set held = tc_cluster_map_in_sync(cluster_map, node);
    if (tc_cluster_map_is_alive(cluster_map, node) &&
        (held | tc_cluster_map_targeted(cluster_map, node)) != 0) {
        return TC_FAIL(TC_ERR_INVALID, "the node is up and holds shards; drain it first");
    }
    /* Only a primary can tell that the other copies suffice, and then it drops this one. */
    return held == 0 ? TC_OK
                     : TC_FAIL(TC_ERR_INVALID,
                               "%d shards still count on this node, which may have their last "
                               "copy; start it, or wait until they are repaired",
                               __builtin_popcountll(held));
}

static tc_status try_change(tc_cluster *cluster, const tc_cluster_map *cluster_map,
                            tc_node_list *after, const char *name, tc_node_state state,
                            tc_node_id *id)
{
    tc_node_entry *node = NULL;
    *after = cluster_map->node_list;
    TC_TRY(find_node(after, name, &node));
    if (state == TC_NODE_REMOVED) {
        TC_TRY(check_removable(cluster_map, node->id));
    }
    *id = node->id;
    node->state = state;
    if (after->plan > 0) {
        if (state != TC_NODE_ACTIVE && tc_node_list_count(after, TC_NODE_ACTIVE) < after->copies) {
            return TC_FAIL(
                TC_ERR_INVALID,
                "the other nodes are too few for %zu copies of each shard; add one first",
                after->copies);
        }
        tc_placement_balance(after);
    }
    return tc_registry_swap_node_list(tc_cluster_registry(cluster), &cluster_map->node_list, after,
                                      NULL);
}

static tc_status change_state(tc_cluster *cluster, const char *name, tc_node_state state,
                              tc_node_id *id)
{
    tc_node_list *after;
    TC_TRY(TC_NEW(after, 1));
    tc_status status = TC_ERR_CONFLICT;
    for (int tries = 0; tries < SWAP_TRIES && status == TC_ERR_CONFLICT; tries++) {
        tc_cluster_map *cluster_map = NULL;
        status = tc_operator_refresh(cluster);
        TC_THEN(status, tc_cluster_copy_map(cluster, &cluster_map));
        TC_THEN(status, try_change(cluster, cluster_map, after, name, state, id));
        free(cluster_map);
    }
    free(after);
    return status;
}

static tc_status count_left(tc_cluster *cluster, tc_node_id id, int *left)
{
    tc_cluster_map *cluster_map;
    TC_TRY(tc_operator_refresh(cluster));
    TC_TRY(tc_cluster_copy_map(cluster, &cluster_map));
    const tc_node_entry *node = tc_node_list_find(&cluster_map->node_list, id);
    bool resumed = node != NULL && node->state == TC_NODE_ACTIVE;
    *left = __builtin_popcountll(tc_cluster_map_in_sync(cluster_map, id) |
                                 tc_cluster_map_targeted(cluster_map, id));
    free(cluster_map);
    return resumed ? TC_FAIL(TC_ERR_CONFLICT, "the node has been resumed") : TC_OK;
}

tc_status tc_operator_drain(const tc_operator_settings *settings, tc_cluster *cluster)
{
    tc_node_id id = 0;
    TC_TRY(change_state(cluster, settings->operand, TC_NODE_DRAINING, &id));
    int64_t progress_ms = 0;
    for (int shown = -1, left = 0;; tc_clock_sleep_ms(POLL_MS)) {
        TC_TRY(count_left(cluster, id, &left));
        if (left == 0) {
            printf("Node " TC_NODE_FORMAT " is drained. Remove it, or resume it.\n", id);
            return TC_OK;
        }
        if (left != shown) {
            fprintf(stderr, "%d shards to move\n", shown = left);
            progress_ms = tc_clock_monotonic_ms();
        } else if (tc_clock_monotonic_ms() - progress_ms > STUCK_MS) {
            return TC_FAIL(
                TC_ERR_UNAVAILABLE,
                "no shard has moved for ten minutes; the drain goes on, see timecryptd status");
        }
    }
}

tc_status tc_operator_resume(const tc_operator_settings *settings, tc_cluster *cluster)
{
    tc_node_id id = 0;
    TC_TRY(change_state(cluster, settings->operand, TC_NODE_ACTIVE, &id));
    printf("Node " TC_NODE_FORMAT " takes shards again.\n", id);
    return TC_OK;
}

tc_status tc_operator_remove(const tc_operator_settings *settings, tc_cluster *cluster)
{
    tc_node_id id = 0;
    TC_TRY(change_state(cluster, settings->operand, TC_NODE_REMOVED, &id));
    printf("Node " TC_NODE_FORMAT " is removed. If it is running, it stops.\n", id);
    return TC_OK;
}
