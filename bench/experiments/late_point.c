/* Flushes of one point to a stream that has 8 million, at 1 Hz in windows of an hour. Appends take
 * turns with points at random earlier times. The figures are means, since some flushes also merge
 * runs. The second "server" is the file in which Linux counts what the server has written. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/experiments/experiment.h"

enum {
    RUNS = 500
};

typedef struct {
    double seconds, bytes;
} cost;

static double written_bytes(const char *path)
{
    static const char key[] = "wchar: ";
    char text[512] = {0};
    FILE *file = fopen(path, "r");
    const char *found =
        file != NULL && fread(text, 1, sizeof text - 1, file) > 0 ? strstr(text, key) : NULL;
    if (found == NULL) {
        tc_driver_fail("cannot read %s", path);
    }
    fclose(file);
    return strtod(found + strlen(key), NULL);
}

static void flush_point(const tc_experiment_setup *setup, const tc_user *user, tc_column *column,
                        int64_t time_ns, cost *total)
{
    double bytes = written_bytes(setup->servers[1]), start = tc_driver_seconds();
    tc_driver_must(tc_column_append(column, time_ns, 1));
    tc_driver_must(tc_writer_flush(user->writer, 0));
    total->seconds += tc_driver_seconds() - start;
    total->bytes += written_bytes(setup->servers[1]) - bytes;
}

void tc_experiment_late_point(const tc_experiment_setup *setup)
{
    size_t count = tc_experiment_scaled(setup, 8000000);
    double *values = tc_driver_new(count, sizeof *values);
    tc_walk walk = tc_walk_start(1);
    tc_walk_fill(&walk, count, values);
    tc_user user = tc_experiment_user(setup, 0);
    tc_stream **stream = tc_experiment_streams(&user, "walk", 1, "1h", NULL);
    tc_experiment_write(&user, *stream, TC_NS_PER_S, values, count);
    tc_driver_must(tc_writer_flush(user.writer, 0));

    tc_column *column;
    tc_driver_must(tc_writer_column(user.writer, *stream, "v", &column));
    cost append = {0}, late = {0};
    uint64_t random = 1;
    for (size_t run = 0; run < RUNS; run++) {
        int64_t earlier_s = (int64_t)(tc_splitmix(&random) % count);
        flush_point(setup, &user, column,
                    TC_EXPERIMENT_START_NS + (int64_t)(count + run) * TC_NS_PER_S, &append);
        flush_point(setup, &user, column,
                    TC_EXPERIMENT_START_NS + earlier_s * TC_NS_PER_S +
                        (int64_t)(run + 1) * TC_NS_PER_MS,
                    &late);
    }
    double sum = tc_experiment_sum(values, count) + 2 * RUNS;
    tc_query *query =
        tc_experiment_query(&user, stream, 1, TC_STAT_SUM, (int64_t)(count + RUNS) * TC_NS_PER_S);
    tc_experiment_time(query, 1, TC_STAT_SUM, 1, &sum, 1);
    tc_query_free(query);
    free(values);
    tc_experiment_report(late.seconds / append.seconds, "late_point_ratio");
    tc_experiment_report(late.seconds * 1000 / RUNS, "late_point_ms");
    tc_experiment_report(append.seconds * 1000 / RUNS, "append_ms");
    tc_experiment_report(late.bytes / RUNS, "late_point_bytes");
    tc_experiment_report(append.bytes / RUNS, "append_bytes");
}
