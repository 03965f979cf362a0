/* A utility's daily totals over 1,000 households for 30 days. Each household is an owner with a
 * reading every 15 minutes, and grants only days. */
#include <stdio.h>
#include <stdlib.h>

#include "bench/experiments/experiment.h"

enum {
    DAYS = 30,
    DAY_ROWS = 96
};

/* Adds to `totals`, and returns the stream's name as the reader knows it. */
static char *join(const tc_experiment_setup *setup, uint64_t seed, const char *reader,
                  double *totals, double *grant_ms)
{
    double values[DAYS * DAY_ROWS];
    for (size_t row = 0; row < TC_COUNT(values); row++) {
        values[row] = (double)(tc_splitmix(&seed) % 100) / 100;
    }
    for (size_t day = 0; day < DAYS; day++) {
        totals[day] += tc_experiment_sum(values + day * DAY_ROWS, DAY_ROWS);
    }
    tc_user household = tc_experiment_user(setup, 0);
    tc_stream **meter = tc_experiment_streams(&household, "meter", 1, "1d", NULL);
    tc_experiment_write(&household, *meter, TC_EXPERIMENT_DAY_NS / DAY_ROWS, values,
                        TC_COUNT(values));
    tc_driver_must(tc_writer_finish(household.writer, 0));

    tc_grant *grant;
    tc_driver_must(tc_grant_new(TC_GRANT_RESOLUTION, &grant));
    tc_driver_must(tc_grant_set_resolution(grant, "1d"));
    double start = tc_driver_seconds();
    tc_driver_must(tc_stream_grant(*meter, reader, grant));
    *grant_ms = (tc_driver_seconds() - start) * 1000;
    tc_grant_free(grant);

    char *name;
    if (asprintf(&name, "%s/%s", tc_identity_id(household.identity), tc_stream_name(*meter)) < 0) {
        tc_driver_fail("out of memory");
    }
    tc_writer_free(household.writer);
    household.writer = NULL;
    tc_experiment_close(meter, 1);
    tc_experiment_leave(&household);
    return name;
}

void tc_experiment_energy(const tc_experiment_setup *setup)
{
    size_t count = tc_experiment_scaled(setup, 1000);
    char **names = tc_driver_new(count, sizeof *names);
    double *grants_ms = tc_driver_new(count, sizeof *grants_ms), totals[DAYS] = {0};
    tc_user utility = tc_experiment_user(setup, 0);
    for (size_t i = 0; i < count; i++) {
        names[i] = join(setup, i, tc_identity_id(utility.identity), totals, &grants_ms[i]);
    }
    tc_experiment_report(tc_driver_median(grants_ms, count), "energy_grant_ms");

    tc_stream **meters = tc_driver_new(count, sizeof *meters);
    double start = tc_driver_seconds();
    tc_driver_must(tc_stream_open_many(utility.client, (const char *const *)names, count, meters));
    tc_experiment_report((tc_driver_seconds() - start) * 1000, "energy_open_ms");

    tc_query *query =
        tc_experiment_query(&utility, meters, count, TC_STAT_SUM, DAYS * TC_EXPERIMENT_DAY_NS);
    tc_query_set_combine(query, true);
    tc_experiment_report(tc_experiment_time(query, 11, TC_STAT_SUM, 1,
                                            &(double){tc_experiment_sum(totals, DAYS)}, 1),
                         "energy_month_total_ms");
    tc_driver_must(tc_query_set_every(query, "1d"));
    tc_experiment_report(tc_experiment_time(query, 11, TC_STAT_SUM, 1, totals, DAYS),
                         "energy_daily_totals_ms");

    tc_result *result;
    tc_driver_must(tc_query_set_every(query, "1h"));
    if (tc_query_run(query, &result) != TC_ERR_DENIED) {
        tc_driver_fail("the utility was not denied hourly totals");
    }
    tc_query_free(query);
    tc_experiment_close(meters, count);
    for (size_t i = 0; i < count; i++) {
        free(names[i]);
    }
    free(names);
    free(grants_ms);
}
