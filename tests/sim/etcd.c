/* etcd: the shard's config, which changes by compare-and-swap, and the placement. */
#include "tests/sim/world.h"

#include <inttypes.h>

enum {
    QUICK_MS = 10,
    LATE_MS = 6000
};

const tc_shard_config *sim_config(const sim_world *w)
{
    return &w->configs.items[w->configs.count - 1];
}

const tc_members *sim_target(const sim_world *w)
{
    return &w->plans.items[w->plans.count - 1];
}

static bool is_reachable(const sim_node *node)
{
    const sim_world *w = node->world;
    return w->now_ms >= w->etcd_down_until_ms && w->now_ms >= node->until.cut_from_etcd;
}

static void observe(sim_world *w, sim_node *node, size_t number)
{
    if (is_reachable(node)) {
        w->counts.stale_configs += number < w->configs.count;
        w->counts.skipped_configs += node->seen_config != 0 && number > node->seen_config + 1;
        if (number > node->seen_config) {
            SIM_TRACE(w, "n%" PRIu64 " sees config %zu", node->id, number);
            node->seen_config = number;
        }
        tc_replica_observe(node->replica, &w->configs.items[number - 1]);
    }
}

static void learn_plan(sim_world *w, sim_node *node, size_t plan)
{
    if (is_reachable(node)) {
        tc_replica_place(node->replica, plan, &w->plans.items[plan - 1]);
    }
}

void sim_etcd_poll(sim_node *node)
{
    sim_world *w = node->world;
    bool stale = sim_chance(w, w->weather.garble_watch);
    observe(w, node, stale ? 1 + sim_below(w, w->configs.count) : w->configs.count);
    learn_plan(w, node, stale ? 1 + sim_below(w, w->plans.count) : w->plans.count);
}

/* A node that is not told finds out when it next polls. */
static void announce(sim_world *w, sim_action *tell, size_t number, tc_node_id except)
{
    SIM_EACH_NODE (node, w) {
        if (node->replica != NULL && node->id != except) {
            bool late = sim_chance(w, w->weather.garble_watch);
            sim_in_process(node, sim_between(w, 1, late ? LATE_MS : QUICK_MS), tell, number);
        }
    }
}

static const char *list(const tc_members *members, tc_buf *text)
{
    for (size_t i = 0; i < members->count; i++) {
        tc_buf_printf(text, " n%" PRIu64, members->ids[i]);
    }
    return tc_buf_text(text);
}

static void trace_config(const sim_world *w, const char *verb, tc_node_id by,
                         const tc_shard_config *config)
{
    tc_buf in_sync = {0}, target = {0};
    SIM_TRACE(w,
              "n%" PRIu64 " %s config %" PRIu64 ": term %" PRIu64 ", primary n%" PRIu64
              ", in sync%s, target%s",
              by, verb, config->number, config->term, config->primary,
              list(&config->in_sync, &in_sync), list(&config->target, &target));
    tc_buf_free(&in_sync);
    tc_buf_free(&target);
}

static size_t count_missing(const tc_members *members, const tc_members *from)
{
    size_t count = 0;
    for (size_t i = 0; i < members->count; i++) {
        count += !tc_members_has(from, members->ids[i]);
    }
    return count;
}

static void count_swap(sim_counts *counts, const tc_shard_config *old, const sim_swap *swap)
{
    const tc_shard_config *next = &swap->next;
    counts->swaps_late += swap->late;
    counts->swaps_unanswered += !swap->answered;
    counts->joins += count_missing(&next->in_sync, &old->in_sync);
    counts->removals += count_missing(&old->in_sync, &next->in_sync);
    if (next->term != old->term) {
        ++*(swap->by != old->primary    ? &counts->failovers
            : swap->by == next->primary ? &counts->reclaims
            : swap->by_serving          ? &counts->handovers
                                        : &counts->tail_handovers);
    }
}

/* What nodes read back has been through the production format. */
static void store(sim_world *w, const tc_shard_config *config)
{
    tc_buf bytes = {0};
    tc_shard_config stored;
    tc_shard_config_write(config, &bytes);
    if (tc_shard_config_read(tc_buf_view(&bytes), &stored) == TC_OK) {
        SIM_MUST(TC_PUSH(&w->configs, stored));
    } else {
        sim_fail(w, SIM_UNSAFE, "a swap stored a config that cannot be read");
    }
    tc_buf_free(&bytes);
}

static void decide(sim_world *w, sim_node *node, size_t index)
{
    (void)node;
    sim_swap *swap = &w->swaps.items[index];
    if (w->now_ms < w->etcd_down_until_ms) {
        swap->late = true;
        sim_after(w, w->etcd_down_until_ms - w->now_ms, decide, NULL, index);
        return;
    }
    swap->open = false;
    if (swap->next.number != sim_config(w)->number + 1) {
        w->counts.swaps_refused++;
        return;
    }
    trace_config(w, "made", swap->by, &swap->next);
    count_swap(&w->counts, sim_config(w), swap);
    store(w, &swap->next);
    sim_model_check_copies(w);
    announce(w, observe, w->configs.count, swap->answered ? 0 : swap->by);
}

void sim_etcd_swap(tc_replica_host *host, const tc_shard_config *config,
                   const tc_shard_config *next)
{
    sim_node *node = (sim_node *)host;
    sim_world *w = node->world;
    SIM_CHECK(w, next->number == config->number + 1, "a swap skips a config number");
    trace_config(w, "asks for", node->id, next);
    w->counts.swaps++;
    if (!is_reachable(node) || sim_chance(w, w->weather.lose_swap)) {
        w->counts.swaps_lost++;
        return;
    }
    sim_swap swap = {*next, .open = true, .by = node->id,
                     .by_serving = tc_replica_serving(node->replica) != 0};
    swap.late = sim_chance(w, w->weather.delay_swap);
    swap.answered = !sim_chance(w, w->weather.lose_answer);
    sim_after(w, sim_between(w, 1, swap.late ? LATE_MS >> sim_below(w, 4) : QUICK_MS), decide, NULL,
              w->swaps.count);
    SIM_MUST(TC_PUSH(&w->swaps, swap));
    sim_faults_tempt(w);
}

void sim_etcd_place(sim_world *w, tc_members target)
{
    tc_buf text = {0};
    SIM_MUST(TC_PUSH(&w->plans, target));
    SIM_TRACE(w, "plan %zu is%s", w->plans.count, list(&target, &text));
    tc_buf_free(&text);
    announce(w, learn_plan, w->plans.count, 0);
}

static bool has_other(sim_world *w, const tc_members *members, const sim_node *node)
{
    SIM_EACH_NODE (other, w) {
        if (other != node && tc_members_has(members, other->id)) {
            return true;
        }
    }
    return false;
}

bool sim_etcd_can_spare(sim_world *w, const sim_node *node)
{
    TC_EACH (swap, &w->swaps) {
        if (swap->open && swap->next.number > sim_config(w)->number &&
            !has_other(w, &swap->next.in_sync, node)) {
            return false;
        }
    }
    return has_other(w, &sim_config(w)->in_sync, node);
}
