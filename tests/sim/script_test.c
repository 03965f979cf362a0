/* Scripted runs, each with many seeds for its timing. Every safety check is on throughout. */
#include "tests/sim/world.h"

#include <criterion/criterion.h>
#include <inttypes.h>

enum {
    SEEDS = 20,
    FOREVER_MS = 1000000
};

/* Three copies, on the first three of five nodes, that have been taking writes for a while. */
static sim_world *begin_with(sim_options options)
{
    options.nodes = SIM_MAX_NODES;
    options.copies = options.copies != 0 ? options.copies : 3;
    options.limits = (tc_log_limits){100, 1 << 20};
    options.chunk_keys = 2;
    options.think_ms = options.think_ms != 0 ? options.think_ms : 20;
    sim_world *w = sim_world_new(&options);
    sim_run(w, sim_between(w, 2000, 3000));
    cr_assert(sim_is_settled(w) && w->counts.acknowledged > 0, "%s", w->failure);
    return w;
}

static sim_world *begin(uint64_t seed)
{
    return begin_with((sim_options){.seed = seed});
}

static void end(sim_world *w)
{
    sim_expect_recovery(w);
    sim_world_finish(w);
    cr_assert_eq(w->verdict, SIM_PASSED, "%s", w->failure);
    sim_world_free(w);
}

#define EACH_SEED(seed) for (uint64_t seed = 1; (seed) <= SEEDS; (seed)++)

#define CLAIM(w, condition)                                                                        \
    cr_assert((w)->verdict == SIM_PASSED && (condition), "seed %" PRIu64 ": %s %s",                \
              (w)->options.seed, #condition, (w)->failure)

/* Runs, and gives the longest time without an acknowledgement. */
static int64_t longest_stall_ms(sim_world *w, int64_t duration_ms)
{
    int64_t longest_ms = 0, since_ms = w->now_ms;
    for (int64_t end_ms = w->now_ms + duration_ms; w->now_ms < end_ms;) {
        uint64_t before = w->counts.acknowledged;
        sim_run(w, 10);
        longest_ms = TC_MAX(longest_ms, w->now_ms - since_ms);
        since_ms = w->counts.acknowledged > before ? w->now_ms : since_ms;
    }
    return longest_ms;
}

static void rest(sim_world *w)
{
    w->clients_rest = true;
    sim_run(w, 500);
}

static bool is_in_sync(const sim_world *w, tc_node_id id)
{
    return tc_members_has(&sim_config(w)->in_sync, id);
}

Test(failure, writes_resume_within_3_seconds_of_losing_any_member)
{
    EACH_SEED (seed) {
        for (size_t victim = 0; victim < 3; victim++) {
            sim_world *w = begin(seed);
            sim_node_crash(&w->nodes[victim], FOREVER_MS);
            CLAIM(w, longest_stall_ms(w, 10000) < 3000);
            end(w);
        }
    }
}

Test(failure, writes_resume_within_1500_ms_if_the_members_lease_expires)
{
    EACH_SEED (seed) {
        for (size_t victim = 0; victim < 3; victim++) {
            sim_world *w = begin_with((sim_options){.seed = seed, .leases = true});
            sim_node_crash(&w->nodes[victim], FOREVER_MS);
            CLAIM(w, longest_stall_ms(w, 10000) < 1500);
            end(w);
        }
    }
}

Test(failure, writes_resume_within_3_seconds_of_pausing_the_primary)
{
    EACH_SEED (seed) {
        sim_world *w = begin(seed);
        w->nodes[0].until.paused = w->now_ms + 8000;
        CLAIM(w, longest_stall_ms(w, 15000) < 3000);
        end(w);
    }
}

Test(failure, a_lone_copy_takes_no_writes)
{
    EACH_SEED (seed) {
        sim_world *w = begin(seed);
        rest(w);
        uint64_t before = w->counts.acknowledged;
        sim_node_crash(&w->nodes[1], FOREVER_MS);
        sim_node_crash(&w->nodes[2], FOREVER_MS);
        w->clients_rest = false;
        sim_run(w, 30000);
        CLAIM(w, w->counts.acknowledged == before && w->nodes[0].locked_keys == 0);
        end(w);
    }
}

Test(failure, an_isolated_follower_does_not_take_the_shard)
{
    EACH_SEED (seed) {
        sim_world *w = begin(seed);
        sim_isolate(&w->nodes[1], FOREVER_MS);
        CLAIM(w, longest_stall_ms(w, 20000) < 3000);
        CLAIM(w, sim_config(w)->term == 1 && !is_in_sync(w, 2));
        end(w);
    }
}

Test(failure, a_briefly_absent_member_catches_up_from_the_log)
{
    EACH_SEED (seed) {
        sim_world *w = begin_with((sim_options){.seed = seed, .think_ms = 100});
        sim_node_crash(&w->nodes[2], 4000);
        sim_run(w, 3900);
        CLAIM(w, !is_in_sync(w, 3));
        CLAIM(w, sim_run_until(w, sim_is_settled, 2000));
        CLAIM(w, w->counts.batches_from_log > 0 && w->counts.copies == 0);
        end(w);
    }
}

Test(failure, a_long_absent_member_is_copied_afresh)
{
    EACH_SEED (seed) {
        sim_world *w = begin(seed);
        sim_node_crash(&w->nodes[2], 10000);
        sim_run(w, 10000);
        CLAIM(w, sim_run_until(w, sim_is_settled, 3000) && w->counts.copies == 1);
        end(w);
    }
}

Test(etcd, a_healthy_shard_keeps_serving_without_it)
{
    EACH_SEED (seed) {
        sim_world *w = begin(seed);
        uint64_t reads = w->counts.reads;
        w->etcd_down_until_ms = FOREVER_MS;
        CLAIM(w, longest_stall_ms(w, 30000) < 500);
        CLAIM(w, w->counts.reads > reads && w->counts.reads_abandoned == 0);
        CLAIM(w, w->counts.refused == 0 && w->counts.in_doubt == 0);
        end(w);
    }
}

Test(rest, a_quiet_healthy_shard_makes_no_swaps_and_no_writes)
{
    EACH_SEED (seed) {
        sim_world *w = begin(seed);
        rest(w);
        uint64_t writes = w->counts.disk_writes;
        sim_run(w, 60000);
        CLAIM(w, w->counts.swaps == 0 && w->counts.disk_writes == writes);
        end(w);
    }
}

/* Each joiner is copied once: the write under way as a copy starts must not trim the log that the
 * copy needs. */
Test(placement, a_move_completes_under_continuous_writes)
{
    EACH_SEED (seed) {
        sim_world *w = begin_with((sim_options){.seed = seed, .think_ms = 1});
        sim_etcd_place(w, (tc_members){3, {4, 5, 3}});
        CLAIM(w, longest_stall_ms(w, 4000) < 500);
        CLAIM(w, sim_is_settled(w) && w->counts.copies == 2 && w->counts.drops == 2);
        CLAIM(w, w->counts.in_doubt == 0);
        end(w);
    }
}

Test(placement, a_single_nodes_data_becomes_a_clusters)
{
    EACH_SEED (seed) {
        sim_world *w = begin_with((sim_options){.seed = seed, .seeded = true});
        CLAIM(w, w->counts.copies == 2);
        end(w);
    }
}

/* ---- Faults that the machine once had ---- */

Test(etcd, a_preferred_primary_that_cannot_reach_it_is_not_given_the_shard)
{
    EACH_SEED (seed) {
        sim_world *w = begin(seed);
        w->nodes[1].until.cut_from_etcd = FOREVER_MS;
        sim_etcd_place(w, (tc_members){3, {2, 1, 3}});
        CLAIM(w, longest_stall_ms(w, 30000) < 500);
        end(w);
    }
}

/* Leaves a batch on the disk of `holder` alone, and stops the primary. */
static void leave_a_tail(sim_world *w, sim_node *holder)
{
    rest(w);
    sim_node *primary = &w->nodes[0];
    sim_isolate(primary, FOREVER_MS);
    primary->until.cut_from[holder->index] = 0;
    CLAIM(w, sim_clients_write(primary));
    sim_run(w, 50);
    sim_node_crash(primary, FOREVER_MS);
    sim_isolate(primary, 0);
    w->clients_rest = false;
}

Test(etcd, the_longest_tail_does_not_hold_up_a_shard_while_its_holder_cannot_reach_it)
{
    EACH_SEED (seed) {
        sim_world *w = begin(seed);
        w->nodes[2].until.cut_from_etcd = FOREVER_MS;
        leave_a_tail(w, &w->nodes[2]);
        sim_node_start(&w->nodes[0]);
        CLAIM(w, longest_stall_ms(w, 30000) < 5000);
        end(w);
    }
}

Test(failure, a_failed_bid_is_not_held_against_the_primary_at_a_later_handover)
{
    EACH_SEED (seed) {
        sim_world *w = begin(seed);
        w->etcd_down_until_ms = w->now_ms + 5000;
        w->nodes[0].until.paused = w->now_ms + 3000;
        sim_run(w, 10000);
        sim_etcd_place(w, (tc_members){3, {2, 1, 3}});
        sim_run(w, 5000);
        CLAIM(w, sim_is_settled(w) && w->counts.removals == 0);
        end(w);
    }
}

static bool third_is_in_sync(sim_world *w)
{
    return is_in_sync(w, 3);
}

/* A fresh copy has no log from before the tail that its primary inherited. */
Test(failure, a_fresh_copy_and_a_member_that_lacks_the_tail_can_carry_on_alone)
{
    EACH_SEED (seed) {
        sim_world *w = begin_with((sim_options){.seed = seed, .copies = 2});
        sim_node *second = &w->nodes[1];
        leave_a_tail(w, second);
        sim_run(w, 3000);
        CLAIM(w, sim_config(w)->primary == second->id);
        sim_node_crash(second, 0);
        sim_etcd_place(w, (tc_members){2, {3, 1}});
        CLAIM(w, sim_run_until(w, third_is_in_sync, 10000));
        sim_node_wipe(second, 0);
        end(w);
    }
}
