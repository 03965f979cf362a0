/* Flushes of one point for each of 10,000 streams, all within a window. One fleet's 96th to 100th
 * take turns with another's 2nd to 6th, so that both meet the same server. */
#include <math.h>
#include <stdlib.h>

#include "bench/experiments/lab.h"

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

static fleet new_fleet(const tc_lab *lab)
{
    fleet f = {.user = tc_lab_user(lab, 0), .count = tc_lab_scaled(lab, 10000)};
    f.streams = tc_lab_streams(&f.user, "sensor", f.count, "1h", NULL);
    f.columns = tc_trial_new(f.count, sizeof *f.columns);
    for (size_t i = 0; i < f.count; i++) {
        tc_trial_must(tc_writer_column(f.user.writer, f.streams[i], "v", &f.columns[i]));
    }
    return f;
}

static double flush_ms(fleet *f)
{
    int64_t time_ns = TC_LAB_START_NS + f->flushes++ * 10 * TC_NS_PER_S;
    double start = tc_trial_seconds();
    for (size_t i = 0; i < f->count; i++) {
        tc_trial_must(tc_column_append(f->columns[i], time_ns, (double)i));
    }
    tc_trial_must(tc_writer_flush(f->user.writer, 0));
    return (tc_trial_seconds() - start) * 1000;
}

static void check_and_free(fleet *f)
{
    double sum = (double)f->flushes * (double)(f->count * (f->count - 1)) / 2;
    tc_query *query = tc_lab_query(&f->user, f->streams, f->count, TC_STAT_SUM, TC_LAB_DAY_NS);
    tc_query_set_combine(query, true);
    tc_lab_time(query, 1, TC_STAT_SUM, 1, &sum, 1);
    tc_query_free(query);
    free(f->columns);
}

void tc_lab_late_flush(const tc_lab *lab)
{
    fleet late = new_fleet(lab), early = new_fleet(lab);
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
    tc_lab_report(tc_trial_median(ratios, RUNS), "late_flush_ratio");
    tc_lab_report(tc_trial_median(early_ms, RUNS), "early_flush_ms");
    tc_lab_report(tc_trial_median(late_ms, RUNS), "late_flush_ms");
    tc_lab_report(slowest_ms, "slowest_flush_ms");
}
