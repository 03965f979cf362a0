/* The mean of a year of readings, one a minute in windows of an hour, with ever more borders. */
#include <stdlib.h>

#include "bench/experiments/lab.h"

enum {
    RUNS = 101
};

void tc_lab_epochs(const tc_lab *lab)
{
    static const char *const epochs[] = {"none", "1mo", "1d", "1h"};
    size_t hours = tc_lab_scaled(lab, 365 * 24), count = hours * 60;
    double *values = tc_trial_new(count, sizeof *values), times_ms[TC_COUNT(epochs)][RUNS];
    tc_walk walk = tc_walk_start(1);
    tc_walk_fill(&walk, count, values);
    double mean = tc_lab_sum(values, count) / (double)count;

    tc_user user = tc_lab_user(lab, 0);
    tc_stream **streams[TC_COUNT(epochs)];
    tc_query *queries[TC_COUNT(epochs)];
    for (size_t i = 0; i < TC_COUNT(epochs); i++) {
        streams[i] = tc_lab_streams(&user, epochs[i], 1, "1h", i > 0 ? epochs[i] : NULL);
        tc_lab_write(&user, *streams[i], TC_LAB_MINUTE_NS, values, count);
        queries[i] =
            tc_lab_query(&user, streams[i], 1, TC_STAT_MEAN, (int64_t)count * TC_LAB_MINUTE_NS);
    }
    tc_trial_must(tc_writer_finish(user.writer, 0));
    for (size_t run = 0; run < RUNS; run++) {
        for (size_t i = 0; i < TC_COUNT(epochs); i++) {
            times_ms[i][run] = tc_lab_time(queries[i], 1, TC_STAT_MEAN, 1, &mean, 1);
        }
    }
    for (size_t i = 0; i < TC_COUNT(epochs); i++) {
        tc_lab_report(tc_trial_median(times_ms[i], RUNS), "epoch_%s_query_ms", epochs[i]);
        tc_query_free(queries[i]);
    }

    free(values);
}
