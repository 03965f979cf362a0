/* The trend of each of 100 hosts' CPU load over 30 days of readings every 10 s: first from the
 * points, and then from regression digests. */
#include <math.h>
#include <stdlib.h>

#include "bench/experiments/experiment.h"

enum {
    DAYS = 30,
    DAY_ROWS = 8640,
    ROWS = DAYS * DAY_ROWS
};

/* Noise on a rise that differs by host, in percent. Returns the least-squares rise per day. */
static double make_load(uint64_t host, double *values)
{
    uint64_t random = host;
    int64_t rise = (int64_t)(tc_splitmix(&random) % 5000), moment = 0;
    for (int64_t row = 0; row < ROWS; row++) {
        int64_t cents = rise * row / ROWS + (int64_t)(tc_splitmix(&random) % 5000);
        values[row] = (double)cents / 100;
        moment += (2 * row - (ROWS - 1)) * cents;
    }
    return 6 * (double)moment / 100 / (pow(ROWS, 3) - ROWS) * DAY_ROWS;
}

void tc_experiment_trend(const tc_experiment_setup *setup)
{
    static double values[ROWS];
    size_t hosts = tc_experiment_scaled(setup, 100);
    double *slopes = tc_driver_new(hosts, sizeof *slopes);
    tc_user user = tc_experiment_user(setup, 0);
    tc_stream **streams = tc_experiment_streams(&user, "cpu", hosts, "6h", NULL);
    for (size_t host = 0; host < hosts; host++) {
        slopes[host] = make_load(host, values);
        tc_experiment_write(&user, streams[host], TC_EXPERIMENT_DAY_NS / DAY_ROWS, values, ROWS);
    }
    tc_driver_must(tc_writer_finish(user.writer, 0));

    tc_query *query =
        tc_experiment_query(&user, streams, hosts, TC_STAT_SLOPE, DAYS * TC_EXPERIMENT_DAY_NS);
    tc_experiment_report(tc_experiment_time(query, 3, TC_STAT_SLOPE, TC_S_PER_DAY, slopes, hosts),
                         "trend_from_points_ms");
    double start = tc_driver_seconds();
    for (size_t host = 0; host < hosts; host++) {
        tc_driver_must(tc_stream_add_regression(streams[host], NULL, 0));
    }
    tc_experiment_report(tc_driver_seconds() - start, "trend_add_digests_s");
    tc_experiment_report(tc_experiment_time(query, 21, TC_STAT_SLOPE, TC_S_PER_DAY, slopes, hosts),
                         "trend_from_digests_ms");
    tc_query_free(query);
    free(slopes);
}
