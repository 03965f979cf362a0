#include "bench/experiments/experiment.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void tc_experiment_report(double value, const char *name_format, ...)
{
    va_list arguments;
    va_start(arguments, name_format);
    printf("%.9g ", value);
    vprintf(name_format, arguments);
    va_end(arguments);
    putchar('\n');
    fflush(stdout);
}

size_t tc_experiment_scaled(const tc_experiment_setup *setup, size_t count)
{
    return (size_t)ceil((double)count * setup->scale);
}

tc_user tc_experiment_user(const tc_experiment_setup *setup, size_t server)
{
    char home[PATH_MAX];
    snprintf(home, sizeof home, "%s/homeXXXXXX", setup->directory);
    if (mkdtemp(home) == NULL) {
        tc_driver_fail("cannot make %s", home);
    }
    tc_user user;
    tc_driver_must(tc_identity_create(home, &user.identity));
    tc_driver_must(tc_client_open(user.identity, setup->servers[server], &user.client));
    tc_driver_must(tc_writer_new(user.client, &user.writer));
    return user;
}

void tc_experiment_leave(tc_user *user)
{
    tc_writer_free(user->writer);
    tc_client_close(user->client);
    tc_identity_free(user->identity);
}

tc_stream **tc_experiment_streams(const tc_user *user, const char *name, size_t count,
                                  const char *window, const char *epoch)
{
    tc_stream_options *options;
    tc_driver_must(tc_stream_options_new(&options));
    tc_driver_must(tc_stream_options_set_window(options, window));
    tc_driver_must(epoch != NULL ? tc_stream_options_set_epoch(options, epoch) : TC_OK);
    char(*texts)[TC_TEXT_BYTES] = tc_driver_new(count, sizeof *texts);
    const char **names = tc_driver_new(count, sizeof *names);
    const tc_stream_options **each = tc_driver_new(count, sizeof *each);
    for (size_t i = 0; i < count; i++) {
        snprintf(texts[i], sizeof *texts, "%s,n=%06zu", name, i);
        names[i] = texts[i];
        each[i] = options;
    }
    tc_stream **streams = tc_driver_new(count, sizeof *streams);
    tc_driver_must(tc_stream_create_many(user->client, names, each, count, streams));
    free(each);
    free(names);
    free(texts);
    tc_stream_options_free(options);
    return streams;
}

void tc_experiment_close(tc_stream **streams, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tc_stream_close(streams[i]);
    }
    free(streams);
}

void tc_experiment_write(const tc_user *user, tc_stream *stream, int64_t step_ns,
                         const double *values, size_t count)
{
    tc_column *column;
    tc_driver_must(tc_writer_column(user->writer, stream, "v", &column));
    for (size_t i = 0; i < count; i++) {
        tc_driver_must(
            tc_column_append(column, TC_EXPERIMENT_START_NS + (int64_t)i * step_ns, values[i]));
    }
}

tc_query *tc_experiment_query(const tc_user *user, tc_stream **streams, size_t count, tc_stat stat,
                              int64_t length_ns)
{
    tc_query *query;
    tc_driver_must(tc_query_new(user->client, &query));
    for (size_t i = 0; i < count; i++) {
        tc_driver_must(tc_query_add_stream(query, streams[i]));
    }
    tc_driver_must(tc_query_add_column(query, "v"));
    tc_driver_must(tc_query_add_stat(query, stat));
    tc_driver_must(
        tc_query_set_range(query, TC_EXPERIMENT_START_NS, TC_EXPERIMENT_START_NS + length_ns));
    return query;
}

double tc_experiment_time(tc_query *query, size_t runs, tc_stat stat, double unit,
                          const double *expected, size_t rows)
{
    double *times_ms = tc_driver_new(runs, sizeof *times_ms);
    for (size_t run = 0; run < runs; run++) {
        tc_result *result;
        double start = tc_driver_seconds();
        tc_driver_must(tc_query_run(query, &result));
        times_ms[run] = (tc_driver_seconds() - start) * 1000;
        tc_driver_expect("rows", (double)tc_result_row_count(result), (double)rows);
        for (size_t row = 0; row < rows; row++) {
            tc_driver_expect(tc_stat_name(stat), tc_result_double(result, row, stat) * unit,
                             expected[row]);
        }
        tc_result_free(result);
    }
    double median = tc_driver_median(times_ms, runs);
    free(times_ms);
    return median;
}

double tc_experiment_sum(const double *values, size_t count)
{
    int64_t cents = 0;
    for (size_t i = 0; i < count; i++) {
        cents += llround(values[i] * 100);
    }
    return (double)cents / 100;
}
