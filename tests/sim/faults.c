/* faults: what strikes at random. Each run allows only some kinds, so that rare mixtures occur. */
#include "tests/sim/world.h"

#include <inttypes.h>

enum {
    LONGEST_MS = 12000,
    MAX_GAP_MS = 1600,
    MAX_NODE_ID = 40
};

typedef void fault(sim_world *w, sim_node *node, int64_t ms);

static void crash(sim_world *w, sim_node *node, int64_t ms)
{
    w->counts.crashes++;
    sim_node_crash(node, ms);
}

static void cut_power(sim_world *w, sim_node *unused, int64_t ms)
{
    (void)unused;
    w->counts.power_cuts++;
    SIM_EACH_NODE (node, w) {
        sim_node_crash(node, sim_between(w, 0, ms / 2));
    }
}

static void wipe(sim_world *w, sim_node *node, int64_t ms)
{
    if (w->last_id < MAX_NODE_ID && sim_etcd_can_spare(w, node)) {
        w->counts.wipes++;
        sim_node_wipe(node, ms / 2);
    }
}

static void freeze(sim_world *w, sim_node *node, int64_t ms)
{
    w->counts.pauses++;
    node->until.paused = w->now_ms + ms;
}

static void slow_disk(sim_world *w, sim_node *node, int64_t ms)
{
    node->until.slow = w->now_ms + ms;
}

static void cut_one_way(sim_world *w, sim_node *node, int64_t ms)
{
    w->counts.one_way_cuts++;
    bool inwards = sim_chance(w, 50);
    SIM_EACH_NODE (other, w) {
        if (sim_chance(w, 60)) {
            (inwards ? other : node)->until.cut_from[(inwards ? node : other)->index] =
                w->now_ms + ms;
        }
    }
}

static void separate(sim_node *a, sim_node *b, int64_t ms)
{
    a->until.cut_from[b->index] = b->until.cut_from[a->index] = a->world->now_ms + ms;
}

void sim_isolate(sim_node *node, int64_t duration_ms)
{
    SIM_EACH_NODE (other, node->world) {
        separate(node, other, duration_ms);
    }
}

static void cut_from_etcd(sim_world *w, sim_node *node, int64_t ms)
{
    w->counts.etcd_cuts++;
    node->until.cut_from_etcd = w->now_ms + ms;
}

static void isolate(sim_world *w, sim_node *node, int64_t ms)
{
    w->counts.two_way_cuts++;
    sim_isolate(node, ms);
    if (sim_chance(w, 50)) {
        cut_from_etcd(w, node, ms);
    }
}

static void split(sim_world *w, sim_node *unused, int64_t ms)
{
    (void)unused;
    w->counts.two_way_cuts++;
    size_t sides = sim_below(w, 1 << SIM_MAX_NODES);
    SIM_EACH_NODE (a, w) {
        SIM_EACH_NODE (b, w) {
            if ((sides >> a->index & 1) > (sides >> b->index & 1)) {
                separate(a, b, ms);
            }
        }
    }
}

static void stop_etcd(sim_world *w, sim_node *unused, int64_t ms)
{
    (void)unused;
    w->counts.etcd_outages++;
    w->etcd_down_until_ms = w->now_ms + ms;
}

static void slander(sim_world *w, sim_node *node, int64_t ms)
{
    node->until.slandered = w->now_ms + ms;
}

static void fill_disk(sim_world *w, sim_node *node, int64_t ms)
{
    w->counts.full_disks++;
    node->until.full = w->now_ms + ms;
}

static void leave(sim_world *w, sim_node *node, int64_t ms)
{
    w->counts.leavings++;
    node->until.leaving = w->now_ms + ms;
}

static void restore_plan(sim_world *w, sim_node *unused, size_t plan)
{
    (void)unused;
    if (w->fault_kinds != 0 && w->plans.count == plan + 1) {
        tc_members target = w->plans.items[plan - 1];
        for (size_t i = 0; i < target.count; i++) {
            if (sim_node_find(w, target.ids[i]) == NULL) {
                return;
            }
        }
        w->counts.reversals++;
        sim_etcd_place(w, target);
    }
}

static void replan(sim_world *w, sim_node *unused, int64_t ms)
{
    (void)unused;
    tc_members target = {0};
    bool moves = false;
    while (target.count < w->options.copies) {
        tc_node_id id = w->nodes[sim_below(w, w->options.nodes)].id;
        tc_members_add(&target, id);
        moves |= !tc_members_has(sim_target(w), id);
    }
    w->counts.moves += moves;
    w->counts.preferences += !moves && target.ids[0] != sim_target(w)->ids[0];
    if (sim_chance(w, 40)) {
        sim_after(w, ms / 4, restore_plan, NULL, w->plans.count);
    }
    sim_etcd_place(w, target);
}

static const struct {
    const char *name;
    fault *strike;
} FAULTS[] = {
    {"crash", crash},         {"power cut", cut_power},  {"wipe", wipe},
    {"pause", freeze},        {"slow disk", slow_disk},  {"one-way cut", cut_one_way},
    {"isolation", isolate},   {"split", split},          {"cut from etcd", cut_from_etcd},
    {"etcd down", stop_etcd}, {"wrong hint", slander},   {"full disk", fill_disk},
    {"leaving", leave},       {"new placement", replan},
};

static void strike(sim_world *w, sim_node *unused, size_t repeats)
{
    if (w->fault_kinds == 0) {
        return;
    }
    size_t kind;
    do {
        kind = sim_below(w, TC_COUNT(FAULTS));
    } while ((w->fault_kinds >> kind & 1) == 0);
    sim_node *node = sim_chance(w, 30) ? sim_node_find(w, sim_config(w)->primary) : NULL;
    node = node != NULL ? node : &w->nodes[sim_below(w, w->options.nodes)];
    int64_t ms = sim_between(w, 1, LONGEST_MS >> sim_below(w, 5));
    SIM_TRACE(w, "fault: %s, n%" PRIu64 ", %" PRId64 " ms", FAULTS[kind].name, node->id, ms);
    FAULTS[kind].strike(w, node, ms);
    if (repeats) {
        sim_after(w, sim_between(w, 1, MAX_GAP_MS), strike, unused, repeats);
    }
}

static unsigned rate(sim_world *w, unsigned max_percent)
{
    return sim_chance(w, 50) ? (unsigned)sim_between(w, 1, max_percent) : 0;
}

void sim_faults_start(sim_world *w)
{
    w->fault_kinds = 1 + (uint32_t)sim_below(w, (1 << TC_COUNT(FAULTS)) - 1);
    w->weather.lose_message = rate(w, 15);
    w->weather.delay_message = rate(w, 20);
    w->weather.repeat_message = rate(w, 20);
    w->weather.delay_load = rate(w, 50);
    w->weather.lose_swap = rate(w, 40);
    w->weather.delay_swap = rate(w, 60);
    w->weather.lose_answer = rate(w, 60);
    w->weather.garble_watch = rate(w, 50);
    sim_after(w, sim_between(w, 0, MAX_GAP_MS), strike, NULL, true);
}

void sim_faults_tempt(sim_world *w)
{
    if (w->fault_kinds != 0 && sim_chance(w, 12)) {
        sim_after(w, sim_between(w, 0, 20), strike, NULL, false);
    }
}

void sim_faults_stop(sim_world *w)
{
    SIM_TRACE(w, "the faults stop");
    w->fault_kinds = 0;
    w->weather = (sim_weather){0};
    w->etcd_down_until_ms = 0;
    SIM_EACH_NODE (node, w) {
        /* What a pause has put off is due at its end. */
        int64_t paused = node->until.paused;
        memset(&node->until, 0, sizeof node->until);
        node->until.paused = paused;
        if (node->replica == NULL) {
            sim_node_start(node);
        }
    }
}
