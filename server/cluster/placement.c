#include "server/cluster/placement.h"

#include "base/checksum.h"

typedef struct {
    tc_node_list *node_list;
    size_t copies[TC_MAX_NODES], primaries[TC_MAX_NODES];
    size_t zones[TC_MAX_NODES]; /* for each node, the first that is in its zone */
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

/* For each zone, how many of a shard's copies it has on active nodes, apart from the one `at`. */
typedef struct {
    uint8_t in[TC_MAX_NODES];
} zone_counts;

static zone_counts other_copies(const planner *p, unsigned shard, size_t at)
{
    const tc_members *target = &p->node_list->targets[shard];
    zone_counts counts = {0};
    for (size_t i = 0; i < target->count; i++) {
        size_t node = index_of(p, target->ids[i]);
        counts.in[p->zones[node]] += i != at && is_active(p, node);
    }
    return counts;
}

/* The best active node that lacks the shard, or TC_MAX_NODES: in the zone with the fewest of the
 * other copies, and then with the fewest copies in all. */
static size_t best_without(const planner *p, unsigned shard, const zone_counts *others)
{
    size_t best = TC_MAX_NODES, best_cost = SIZE_MAX;
    for (size_t node = 0; node < p->node_list->node_count; node++) {
        size_t cost = (size_t)others->in[p->zones[node]] * (TC_SHARDS + 1) + p->copies[node];
        if (is_active(p, node) &&
            !tc_members_has(&p->node_list->targets[shard], p->node_list->nodes[node].id) &&
            (cost < best_cost ||
             (cost == best_cost && affinity(p, shard, node) > affinity(p, shard, best)))) {
            best = node;
            best_cost = cost;
        }
    }
    return best;
}

/* Finds that for the copy `at`, and gives how many more of the others it would share a zone with.
 */
static int find_move(const planner *p, unsigned shard, size_t at, size_t *node)
{
    zone_counts others = other_copies(p, shard, at);
    const tc_members *target = &p->node_list->targets[shard];
    *node = best_without(p, shard, &others);
    return *node == TC_MAX_NODES || at == target->count
               ? 0
               : others.in[p->zones[*node]] - others.in[p->zones[index_of(p, target->ids[at])]];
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
            size_t node;
            find_move(p, shard, at, &node);
            if (node != TC_MAX_NODES &&
                (at == target->count || !is_active(p, index_of(p, target->ids[at])))) {
                assign(p, shard, at, node);
            }
        }
    }
}

/* Moves copies that share a zone to one that has fewer of that shard's. */
static bool spread_zones(planner *p)
{
    bool moved = false;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        for (size_t at = p->node_list->targets[shard].count, node; at-- > 0;) {
            if (find_move(p, shard, at, &node) < 0) {
                assign(p, shard, at, node);
                moved = true;
            }
        }
    }
    return moved;
}

/* Moves one copy across the widest gap in load, if that is more than one. It keeps the spread over
 * zones. */
static bool level_copies(planner *p)
{
    unsigned best_shard = 0;
    size_t best_at = 0, best_node = 0, best_gap = 1;
    uint64_t best_affinity = UINT64_MAX;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        const tc_members *target = &p->node_list->targets[shard];
        for (size_t at = 0, node; at < target->count; at++) {
            if (find_move(p, shard, at, &node) > 0 || node == TC_MAX_NODES) {
                continue;
            }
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
    for (size_t node = 0; node < node_list->node_count; node++) {
        const char *zone = node_list->nodes[node].zone;
        while (p.zones[node] < node &&
               (zone[0] == '\0' || strcmp(node_list->nodes[p.zones[node]].zone, zone) != 0)) {
            p.zones[node]++;
        }
    }
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        for (size_t at = 0; at < node_list->targets[shard].count; at++) {
            p.copies[index_of(&p, node_list->targets[shard].ids[at])]++;
        }
    }
    fill_gaps(&p);
    while (spread_zones(&p)) {
    }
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
