#include "bench/compare/workload.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "bench/driver.h"
#include "bench/walk.h"

#define START_MS INT64_C(1672531200000)
#define LEAST_ROWS (4 * 86400)

static const tc_workload workloads[] = {
    {"a", 1, 12, 2000000, 20, NULL},
    {"b", 100, 10, 10000, 10000, NULL},
    {"c", 1, 1, 365 * 86400, 1000, NULL},
    {"d", 1, 1, 8000000, 1000, NULL},
};

tc_workload tc_workload_make(const char *name, double scale)
{
    const tc_workload *found = workloads;
    while (strcmp(found->name, name) != 0) {
        if (++found == workloads + TC_COUNT(workloads)) {
            tc_driver_fail("no such workload: %s", name);
        }
    }
    tc_workload made = *found;
    if (made.hosts > 1) {
        made.hosts = (size_t)ceil((double)made.hosts * scale);
    } else {
        made.rows = (size_t)fmax((double)made.rows * scale, LEAST_ROWS / (double)made.columns);
    }
    made.values = tc_driver_new(made.hosts * made.columns * made.rows, sizeof *made.values);
    for (size_t series = 0; series < made.hosts * made.columns; series++) {
        tc_walk walk = tc_walk_start(series);
        tc_walk_fill(&walk, made.rows, made.values + series * made.rows);
    }
    return made;
}

int64_t tc_workload_time_ms(const tc_workload *workload, size_t row)
{
    return START_MS + (int64_t)row * workload->step_ms;
}

const double *tc_workload_column(const tc_workload *workload, size_t host, size_t column)
{
    return workload->values + (host * workload->columns + column) * workload->rows;
}

void tc_workload_print_number(int64_t units, int decimals, FILE *out)
{
    char text[32], *at = text + sizeof text;
    for (int64_t rest = llabs(units), digits = 0; rest > 0 || digits <= decimals; rest /= 10) {
        *--at = (char)('0' + rest % 10);
        if (++digits == decimals) {
            *--at = '.';
        }
    }
    if (units < 0) {
        *--at = '-';
    }
    fwrite_unlocked(at, 1, (size_t)(text + sizeof text - at), out);
}

void tc_workload_print_lines(const tc_workload *workload, FILE *out)
{
    for (size_t row = 0; row < workload->rows; row++) {
        for (size_t host = 0; host < workload->hosts; host++) {
            fprintf(out, "%s,host=%zu", workload->name, host);
            for (size_t column = 0; column < workload->columns; column++) {
                char key[] = {column == 0 ? ' ' : ',', 'v', (char)('0' + column / 10),
                              (char)('0' + column % 10), '='};
                fwrite_unlocked(key, 1, sizeof key, out);
                double value = tc_workload_column(workload, host, column)[row];
                tc_workload_print_number(llround(value * 100), 2, out);
            }
            fputc_unlocked(' ', out);
            tc_workload_print_number(tc_workload_time_ms(workload, row) * 1000000, 0, out);
            fputc_unlocked('\n', out);
        }
    }
}
