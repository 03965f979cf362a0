/* goals: what must come about once the faults have stopped. */
#include "tests/sim/world.h"

/* This includes up to 12 seconds for a last pause or slow write to end. */
enum {
    RECOVERY_MS = 30000
};

bool sim_is_settled(sim_world *w)
{
    const tc_shard_config *config = sim_config(w);
    const tc_members *target = sim_target(w);
    const sim_node *primary = sim_node_find(w, target->ids[0]);
    if (config->primary != target->ids[0] || !tc_members_equal(&config->target, target) ||
        config->in_sync.count != target->count || primary->replica == NULL) {
        return false;
    }
    for (size_t i = 0; i < target->count; i++) {
        if (!tc_members_has(&config->in_sync, target->ids[i])) {
            return false;
        }
    }
    tc_replica_report report;
    tc_replica_describe(primary->replica, &report);
    return report.settled && tc_replica_serving(primary->replica) == config->term;
}

static bool has_committed_in_this_term(sim_world *w)
{
    return sim_is_settled(w) && w->committed->at.term == sim_config(w)->term;
}

static bool copies_are_equal(sim_world *w)
{
    const sim_disk *first = &sim_node_find(w, sim_target(w)->ids[0])->disk, empty = {0};
    SIM_EACH_NODE (node, w) {
        const sim_disk *disk = &node->disk;
        const sim_disk *expected = tc_members_has(sim_target(w), node->id) ? first : &empty;
        if (node->locked_keys != 0 || node->read_count > 0 || disk->copy.incomplete ||
            disk->copy.last.seq != expected->copy.last.seq ||
            !sim_data_equal(&disk->data, &expected->data)) {
            return false;
        }
    }
    return sim_is_settled(w);
}

static void expect(sim_world *w, bool (*goal)(sim_world *), int64_t end_ms, const char *failure)
{
    if (!sim_run_until(w, goal, end_ms - w->now_ms)) {
        sim_fail(w, SIM_STUCK, "%s", failure);
    }
}

void sim_expect_recovery(sim_world *w)
{
    sim_faults_stop(w);
    w->clients_rest = false;
    int64_t end_ms = w->now_ms + RECOVERY_MS;
    expect(w, has_committed_in_this_term, end_ms, "the shard does not settle on its target");
    sim_counts before = w->counts;
    while (w->verdict == SIM_PASSED &&
           (w->counts.acknowledged == before.acknowledged || w->counts.reads == before.reads)) {
        sim_run(w, w->options.think_ms);
        if (w->now_ms > end_ms) {
            sim_fail(w, SIM_STUCK, "the shard has settled, but writes or reads fail");
        }
    }
    w->clients_rest = true;
    expect(w, copies_are_equal, end_ms, "copies differ, or a former member keeps its data");
}
