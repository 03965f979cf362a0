/* A month of 12 columns at 50 Hz in windows of a minute, and one column's means for a plot at each
 * granularity. The data is made as it is written, off the clock. */
#include <stdio.h>
#include <stdlib.h>

#include "bench/experiments/experiment.h"

enum {
    COLUMNS = 12,
    MINUTE_ROWS = 3000,
    RUNS = 11
};

/* Returns the seconds spent in the SDK, and the first column's sum for each minute. */
static double record(const tc_user *user, tc_stream *stream, size_t minutes, double *sums)
{
    tc_column *columns[COLUMNS];
    tc_walk walks[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++) {
        char name[TC_TEXT_BYTES];
        snprintf(name, sizeof name, "v%.0zu", i);
        tc_driver_must(tc_writer_column(user->writer, stream, name, &columns[i]));
        walks[i] = tc_walk_start(i);
    }
    double seconds = 0;
    for (size_t minute = 0; minute < minutes; minute++) {
        static int64_t times_ns[MINUTE_ROWS];
        static double values[COLUMNS][MINUTE_ROWS];
        for (size_t row = 0; row < MINUTE_ROWS; row++) {
            times_ns[row] = TC_EXPERIMENT_START_NS + (int64_t)(minute * MINUTE_ROWS + row) *
                                                         (TC_EXPERIMENT_MINUTE_NS / MINUTE_ROWS);
        }
        for (size_t i = 0; i < COLUMNS; i++) {
            tc_walk_fill(&walks[i], MINUTE_ROWS, values[i]);
        }
        sums[minute] = tc_experiment_sum(values[0], MINUTE_ROWS);
        double start = tc_driver_seconds();
        for (size_t i = 0; i < COLUMNS; i++) {
            tc_driver_must(tc_column_append_many(columns[i], times_ns, values[i], MINUTE_ROWS));
        }
        tc_driver_must(minute + 1 == minutes ? tc_writer_finish(user->writer, 0) : TC_OK);
        seconds += tc_driver_seconds() - start;
    }
    return seconds;
}

void tc_experiment_health(const tc_experiment_setup *setup)
{
    static const struct {
        const char *every;
        size_t minutes;
    } plots[] = {{"1m", 1}, {"1h", 60}, {"1d", 1440}, {"1w", 7 * 1440}, {"1mo", 31 * 1440}};
    size_t minutes = tc_experiment_scaled(setup, 30 * 1440);
    double *sums = tc_driver_new(minutes, sizeof *sums),
           *means = tc_driver_new(minutes, sizeof *means);
    tc_user user = tc_experiment_user(setup, 0);
    tc_stream **stream = tc_experiment_streams(&user, "health", 1, "1m", NULL);
    double points = (double)(minutes * MINUTE_ROWS * COLUMNS);
    tc_experiment_report(points / 1e6, "health_mpoints");
    tc_experiment_report(points / 1e6 / record(&user, *stream, minutes, sums),
                         "health_ingest_mpoints_per_s");

    tc_query *query = tc_experiment_query(&user, stream, 1, TC_STAT_MEAN,
                                          (int64_t)minutes * TC_EXPERIMENT_MINUTE_NS);
    for (size_t i = 0; i < TC_COUNT(plots); i++) {
        size_t rows = 0;
        for (size_t first = 0; first < minutes; first += plots[i].minutes) {
            size_t length = TC_MIN(plots[i].minutes, minutes - first);
            means[rows++] =
                tc_experiment_sum(sums + first, length) / (double)(length * MINUTE_ROWS);
        }
        tc_driver_must(tc_query_set_every(query, plots[i].every));
        tc_experiment_report(tc_experiment_time(query, RUNS, TC_STAT_MEAN, 1, means, rows),
                             "health_plot_%s_ms", plots[i].every);
    }
    tc_query_free(query);
    free(means);
    free(sums);
}
