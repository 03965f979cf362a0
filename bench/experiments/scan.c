/* Reads all of the stream "walk" of the identity in $TIMECRYPT_HOME, which has one column: into new
 * arrays that are known to be large enough, and through small ones that keep nothing. */
#include <stdlib.h>

#include "bench/experiments/experiment.h"

enum {
    SMALL_ROWS = 4096
};

static double scan_ms(tc_client *client, size_t rows, bool keeps)
{
    double start = tc_driver_seconds();
    size_t capacity = keeps ? rows + 1 : SMALL_ROWS, read = 0;
    int64_t *times_ns = tc_driver_new(capacity, sizeof *times_ns);
    tc_scalar *values = tc_driver_new(capacity, sizeof *values);
    tc_stream *stream;
    tc_scan *scan;
    tc_driver_must(tc_stream_open(client, "walk", &stream));
    tc_driver_must(tc_scan_open(stream, NULL, 0, TC_TIME_MIN, TC_TIME_MAX, &scan));
    for (size_t count = 1; count > 0; read += count) {
        size_t at = keeps ? read : 0;
        tc_driver_must(tc_scan_next_many(scan, capacity - at, times_ns + at,
                                         &(tc_scalar *){values + at}, NULL, &count));
    }
    tc_scan_close(scan);
    tc_stream_close(stream);
    double taken_ms = (tc_driver_seconds() - start) * 1000;
    tc_driver_expect("rows", (double)read, (double)rows);
    free(times_ns);
    free(values);
    return taken_ms;
}

void tc_experiment_scan(const tc_experiment_setup *setup)
{
    tc_client *client = tc_driver_connect(NULL, setup->servers[0]);
    size_t rows = tc_experiment_scaled(setup, 10000000);
    scan_ms(client, rows, false);
    tc_experiment_report(scan_ms(client, rows, true), "c_scan_ms");
    tc_experiment_report(scan_ms(client, rows, false), "c_scan_keeping_nothing_ms");
    tc_client_close(client);
}
