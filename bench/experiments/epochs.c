/* The mean of a year of readings, one a minute in windows of an hour, with ever more borders. */
#include <stdlib.h>

#include "bench/experiments/experiment.h"

enum {
    RUNS = 101
};

void tc_experiment_epochs(const tc_experiment_setup *setup)
{
    static const char *const epochs[] = {"none", "1mo", "1d", "1h"};
    size_t hours = tc_experiment_scaled(setup, 365 * 24), count = hours * 60;
    double *values = tc_driver_new(count, sizeof *values), times_ms[TC_COUNT(epochs)][RUNS];
    tc_walk walk = tc_walk_start(1);
    tc_walk_fill(&walk, count, values);
    double mean = tc_experiment_sum(values, count) / (double)count;

    tc_user user = tc_experiment_user(setup, 0);
    tc_stream **streams[TC_COUNT(epochs)];
    tc_query *queries[TC_COUNT(epochs)];
    for (size_t i = 0; i < TC_COUNT(epochs); i++) {
        streams[i] = tc_experiment_streams(&user, epochs[i], 1, "1h", i > 0 ? epochs[i] : NULL);
        tc_experiment_write(&user, *streams[i], TC_EXPERIMENT_MINUTE_NS, values, count);
        queries[i] = tc_experiment_query(&user, streams[i], 1, TC_STAT_MEAN,
                                         (int64_t)count * TC_EXPERIMENT_MINUTE_NS);
    }
    tc_driver_must(tc_writer_finish(user.writer, 0));
    for (size_t run = 0; run < RUNS; run++) {
        for (size_t i = 0; i < TC_COUNT(epochs); i++) {
            times_ms[i][run] = tc_experiment_time(queries[i], 1, TC_STAT_MEAN, 1, &mean, 1);
        }
    }
    for (size_t i = 0; i < TC_COUNT(epochs); i++) {
        tc_experiment_report(tc_driver_median(times_ms[i], RUNS), "epoch_%s_query_ms", epochs[i]);
        tc_query_free(queries[i]);
    }

    free(values);
}
