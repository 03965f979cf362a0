/* The same work in turn on a single server and on a cluster that keeps three copies: loading 8
 * million points, their mean, and a flush of one point. */
#include <stdlib.h>

#include "bench/experiments/experiment.h"

enum {
    SIDES = 2,
    LOADS = 5,
    RUNS = 201
};

static void report(const char *what, double times_ms[SIDES][RUNS], size_t runs)
{
    double ratios[RUNS];
    for (size_t run = 0; run < runs; run++) {
        ratios[run] = times_ms[1][run] / times_ms[0][run];
    }
    tc_experiment_report(tc_driver_median(times_ms[0], runs), "one_node_%s_ms", what);
    tc_experiment_report(tc_driver_median(times_ms[1], runs), "three_copies_%s_ms", what);
    tc_experiment_report(tc_driver_median(ratios, runs), "three_copies_%s_ratio", what);
}

void tc_experiment_copies(const tc_experiment_setup *setup)
{
    size_t count = tc_experiment_scaled(setup, 8000000);
    int64_t length_ns = (int64_t)count * TC_NS_PER_S;
    double *values = tc_driver_new(count, sizeof *values), times_ms[SIDES][RUNS];
    tc_walk walk = tc_walk_start(1);
    tc_walk_fill(&walk, count, values);
    double mean = tc_experiment_sum(values, count) / (double)count;

    tc_user users[SIDES];
    tc_stream **streams[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        users[side] = tc_experiment_user(setup, side);
        streams[side] = tc_experiment_streams(&users[side], "walk", LOADS + 1, "1h", NULL);
    }
    for (size_t i = 0; i < LOADS * SIDES; i++) {
        size_t side = i % SIDES, run = i / SIDES;
        double start = tc_driver_seconds();
        tc_experiment_write(&users[side], streams[side][run], TC_NS_PER_S, values, count);
        tc_driver_must(tc_writer_finish(users[side].writer, 0));
        times_ms[side][run] = (tc_driver_seconds() - start) * 1000;
    }
    report("load", times_ms, LOADS);

    for (size_t i = 0; i < RUNS * SIDES; i++) {
        size_t side = i % SIDES, run = i / SIDES;
        tc_query *query = tc_experiment_query(&users[side], &streams[side][run % LOADS], 1,
                                              TC_STAT_MEAN, length_ns);
        times_ms[side][run] = tc_experiment_time(query, 1, TC_STAT_MEAN, 1, &mean, 1);
        tc_query_free(query);
    }
    report("query", times_ms, RUNS);

    for (size_t i = 0; i < RUNS * SIDES; i++) {
        size_t side = i % SIDES, run = i / SIDES;
        tc_column *column;
        tc_driver_must(tc_writer_column(users[side].writer, streams[side][LOADS], "v", &column));
        double start = tc_driver_seconds();
        tc_driver_must(
            tc_column_append(column, TC_EXPERIMENT_START_NS + (int64_t)run * TC_NS_PER_S, 1));
        tc_driver_must(tc_writer_flush(users[side].writer, 0));
        times_ms[side][run] = (tc_driver_seconds() - start) * 1000;
    }
    for (size_t side = 0; side < SIDES; side++) {
        tc_query *query = tc_experiment_query(&users[side], &streams[side][LOADS], 1, TC_STAT_SUM,
                                              TC_EXPERIMENT_DAY_NS);
        tc_experiment_time(query, 1, TC_STAT_SUM, 1, &(double){RUNS}, 1);
        tc_query_free(query);
    }
    report("flush", times_ms, RUNS);
    free(values);
}
