/* Flushes of one point for each of 10,000 streams, all within a window. One fleet's 96th to 100th
 * take turns with another's 2nd to 6th, so that both meet the same server. */
#include <math.h>
#include <stdlib.h>

#include "bench/experiments/experiment.h"

enum {
    FLUSHES = 100,
    RUNS = 5
};

typedef struct {
    tc_user user;
    tc_stream **streams;
    tc_column **columns;
    size_t count;
    int64_t flushes;
} fleet;

static fleet new_fleet(const tc_experiment_setup *setup)
{
    fleet f = {.user = tc_experiment_user(setup, 0), .count = tc_experiment_scaled(setup, 10000)};
    f.streams = tc_experiment_streams(&f.user, "sensor", f.count, "1h", NULL);
    f.columns = tc_driver_new(f.count, sizeof *f.columns);
    for (size_t i = 0; i < f.count; i++) {
        tc_driver_must(tc_writer_column(f.user.writer, f.streams[i], "v", &f.columns[i]));
    }
    return f;
}

static double flush_ms(fleet *f)
{
    int64_t time_ns = TC_EXPERIMENT_START_NS + f->flushes++ * 10 * TC_NS_PER_S;
    double start = tc_driver_seconds();
    for (size_t i = 0; i < f->count; i++) {
        tc_driver_must(tc_column_append(f->columns[i], time_ns, (double)i));
    }
    tc_driver_must(tc_writer_flush(f->user.writer, 0));
    return (tc_driver_seconds() - start) * 1000;
}

static void check_and_free(fleet *f)
{
    double sum = (double)f->flushes * (double)(f->count * (f->count - 1)) / 2;
    tc_query *query =
        tc_experiment_query(&f->user, f->streams, f->count, TC_STAT_SUM, TC_EXPERIMENT_DAY_NS);
    tc_query_set_combine(query, true);
    tc_experiment_time(query, 1, TC_STAT_SUM, 1, &sum, 1);
    tc_query_free(query);
    free(f->columns);
}

void tc_experiment_late_flush(const tc_experiment_setup *setup)
{
    fleet late = new_fleet(setup), early = new_fleet(setup);
    double slowest_ms = 0, early_ms[RUNS], late_ms[RUNS], ratios[RUNS];
    while (late.flushes < FLUSHES - RUNS) {
        slowest_ms = fmax(slowest_ms, flush_ms(&late));
    }
    flush_ms(&early);
    for (size_t run = 0; run < RUNS; run++) {
        early_ms[run] = flush_ms(&early);
        late_ms[run] = flush_ms(&late);
        ratios[run] = late_ms[run] / early_ms[run];
        slowest_ms = fmax(slowest_ms, late_ms[run]);
    }
    check_and_free(&early);
    check_and_free(&late);
    tc_experiment_report(tc_driver_median(ratios, RUNS), "late_flush_ratio");
    tc_experiment_report(tc_driver_median(early_ms, RUNS), "early_flush_ms");
    tc_experiment_report(tc_driver_median(late_ms, RUNS), "late_flush_ms");
    tc_experiment_report(slowest_ms, "slowest_flush_ms");
}
