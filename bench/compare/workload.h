/* workload: the synthetic data that every system gets. Each column of each host is a walk, and all
 * have the same times, from the start of 2023.
 *
 *   a   12 columns at 50 Hz, 24 million points
 *   b   100 hosts of 10 columns at 10 s, 10 million points
 *   c   one column at 1 Hz for a year
 *   d   one column at 1 Hz, 8 million points
 */
#ifndef TC_BENCH_COMPARE_WORKLOAD_H
#define TC_BENCH_COMPARE_WORKLOAD_H

#include <stdint.h>
#include <stdio.h>

typedef struct {
    const char *name;
    size_t hosts, columns, rows;
    int64_t step_ms;
    double *values;
} tc_workload;

/* A `scale` below 1 leaves out hosts, or else rows. */
tc_workload tc_workload_make(const char *name, double scale);

int64_t tc_workload_time_ms(const tc_workload *workload, size_t row);
const double *tc_workload_column(const tc_workload *workload, size_t host, size_t column);

/* Lines such as "a,host=0 v00=1.25,v01=-0.50 1672531200000000000". */
void tc_workload_print_lines(const tc_workload *workload, FILE *out);

/* Prints units / 10^decimals, many times faster than printf. */
void tc_workload_print_number(int64_t units, int decimals, FILE *out);

#endif
