#include "server/cluster/placement.h"

#include "base/checksum.h"

typedef struct {
    tc_node_list *node_list;
    size_t copies[TC_MAX_NODES], primaries[TC_MAX_NODES];
    bool changed;
} planner;

static size_t index_of(const planner *p, tc_node_id id)
{
    size_t at = tc_node_list_index(p->node_list, id);
    TC_ASSERT(at < p->node_list->node_count);
    return at;
}

static bool is_active(const planner *p, size_t node)
{
    return p->node_list->nodes[node].state == TC_NODE_ACTIVE;
}

/* Breaks ties differently for each shard, so that a node shares its shards with all the others. */
static uint64_t affinity(const planner *p, unsigned shard, size_t node)
{
    uint64_t pair[2] = {shard, p->node_list->nodes[node].id};
    return tc_checksum(TC_BYTES_OF(pair));
}

/* The active node with the fewest copies that lacks the shard, or TC_MAX_NODES. */
static size_t emptiest_without(const planner *p, unsigned shard)
{
    size_t best = TC_MAX_NODES;
    for (size_t node = 0; node < p->node_list->node_count; node++) {
        if (is_active(p, node) &&
            !tc_members_has(&p->node_list->targets[shard], p->node_list->nodes[node].id) &&
            (best == TC_MAX_NODES || p->copies[node] < p->copies[best] ||
             (p->copies[node] == p->copies[best] &&
              affinity(p, shard, node) > affinity(p, shard, best)))) {
            best = node;
        }
    }
    return best;
}

static void assign(planner *p, unsigned shard, size_t at, size_t node)
{
    tc_members *target = &p->node_list->targets[shard];
    if (at < target->count) {
        p->copies[index_of(p, target->ids[at])]--;
    } else {
        target->count++;
    }
    target->ids[at] = p->node_list->nodes[node].id;
    p->copies[node]++;
    p->changed = true;
}

static void fill_gaps(planner *p)
{
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        const tc_members *target = &p->node_list->targets[shard];
        for (size_t at = 0; at < p->node_list->copies; at++) {
            size_t node = emptiest_without(p, shard);
            if (node != TC_MAX_NODES &&
                (at == target->count || !is_active(p, index_of(p, target->ids[at])))) {
                assign(p, shard, at, node);
            }
        }
    }
}

/* Moves one copy across the widest gap in load, if that is more than one. */
static bool level_copies(planner *p)
{
    unsigned best_shard = 0;
    size_t best_at = 0, best_node = 0, best_gap = 1;
    uint64_t best_affinity = UINT64_MAX;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        const tc_members *target = &p->node_list->targets[shard];
        size_t node = emptiest_without(p, shard);
        for (size_t at = 0; node != TC_MAX_NODES && at < target->count; at++) {
            size_t load = p->copies[index_of(p, target->ids[at])];
            size_t gap = load - TC_MIN(load, p->copies[node]);
            if (gap > best_gap || (gap == best_gap && affinity(p, shard, node) > best_affinity)) {
                best_shard = shard;
                best_at = at;
                best_node = node;
                best_gap = gap;
                best_affinity = affinity(p, shard, node);
            }
        }
    }
    if (best_gap > 1) {
        assign(p, best_shard, best_at, best_node);
    }
    return best_gap > 1;
}

static bool level_primaries(planner *p)
{
    bool moved = false;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        tc_members *target = &p->node_list->targets[shard];
        for (size_t at = 1; at < target->count; at++) {
            size_t first = index_of(p, target->ids[0]), other = index_of(p, target->ids[at]);
            if (is_active(p, other) &&
                (!is_active(p, first) || p->primaries[first] > p->primaries[other] + 1)) {
                target->ids[0] = p->node_list->nodes[other].id;
                target->ids[at] = p->node_list->nodes[first].id;
                p->primaries[first]--;
                p->primaries[other]++;
                p->changed = moved = true;
            }
        }
    }
    return moved;
}

void tc_placement_balance(tc_node_list *node_list)
{
    planner p = {node_list, .changed = node_list->plan == 0};
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        for (size_t at = 0; at < node_list->targets[shard].count; at++) {
            p.copies[index_of(&p, node_list->targets[shard].ids[at])]++;
        }
    }
    fill_gaps(&p);
    while (level_copies(&p)) {
    }
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        p.primaries[index_of(&p, node_list->targets[shard].ids[0])]++;
    }
    while (level_primaries(&p)) {
    }
    node_list->plan += p.changed;
}

void tc_placement_bootstrap(tc_node_list *node_list, tc_shard_config configs[TC_SHARDS])
{
    tc_members seeds[TC_SHARDS] = {0};
    TC_EACH_NODE (node, node_list) {
        TC_EACH_SHARD (shard, node->state != TC_NODE_REMOVED ? node->seeds : 0) {
            node_list->targets[shard] = seeds[shard] = (tc_members){1, {node->id}};
        }
    }
    tc_placement_balance(node_list);
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        const tc_members *target = &node_list->targets[shard];
        const tc_members *in_sync = seeds[shard].count > 0 ? &seeds[shard] : target;
        configs[shard] =
            (tc_shard_config){1, 1, in_sync->ids[0], *in_sync, *target, node_list->plan};
    }
}
