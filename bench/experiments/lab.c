#include "bench/experiments/lab.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void tc_lab_report(double value, const char *name_format, ...)
{
    va_list arguments;
    va_start(arguments, name_format);
    printf("%.9g ", value);
    vprintf(name_format, arguments);
    va_end(arguments);
    putchar('\n');
    fflush(stdout);
}

size_t tc_lab_scaled(const tc_lab *lab, size_t count)
{
    return (size_t)ceil((double)count * lab->scale);
}

tc_user tc_lab_user(const tc_lab *lab, size_t server)
{
    char home[PATH_MAX];
    snprintf(home, sizeof home, "%s/homeXXXXXX", lab->directory);
    if (mkdtemp(home) == NULL) {
        tc_trial_fail("cannot make %s", home);
    }
    tc_user user;
    tc_trial_must(tc_identity_create(home, &user.identity));
    tc_trial_must(tc_client_open(user.identity, lab->servers[server], &user.client));
    tc_trial_must(tc_writer_new(user.client, &user.writer));
    return user;
}

void tc_lab_leave(tc_user *user)
{
    tc_writer_free(user->writer);
    tc_client_close(user->client);
    tc_identity_free(user->identity);
}

tc_stream **tc_lab_streams(const tc_user *user, const char *name, size_t count, const char *window,
                           const char *epoch)
{
    tc_stream_options *options;
    tc_trial_must(tc_stream_options_new(&options));
    tc_trial_must(tc_stream_options_set_window(options, window));
    tc_trial_must(epoch != NULL ? tc_stream_options_set_epoch(options, epoch) : TC_OK);
    char(*texts)[TC_TEXT_BYTES] = tc_trial_new(count, sizeof *texts);
    const char **names = tc_trial_new(count, sizeof *names);
    const tc_stream_options **each = tc_trial_new(count, sizeof *each);
    for (size_t i = 0; i < count; i++) {
        snprintf(texts[i], sizeof *texts, "%s,n=%06zu", name, i);
        names[i] = texts[i];
        each[i] = options;
    }
    tc_stream **streams = tc_trial_new(count, sizeof *streams);
    tc_trial_must(tc_stream_create_many(user->client, names, each, count, streams));
    free(each);
    free(names);
    free(texts);
    tc_stream_options_free(options);
    return streams;
}

void tc_lab_close(tc_stream **streams, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tc_stream_close(streams[i]);
    }
    free(streams);
}

void tc_lab_write(const tc_user *user, tc_stream *stream, int64_t step_ns, const double *values,
                  size_t count)
{
    tc_column *column;
    tc_trial_must(tc_writer_column(user->writer, stream, "v", &column));
    for (size_t i = 0; i < count; i++) {
        tc_trial_must(tc_column_append(column, TC_LAB_START_NS + (int64_t)i * step_ns, values[i]));
    }
}

tc_query *tc_lab_query(const tc_user *user, tc_stream **streams, size_t count, tc_stat stat,
                       int64_t length_ns)
{
    tc_query *query;
    tc_trial_must(tc_query_new(user->client, &query));
    for (size_t i = 0; i < count; i++) {
        tc_trial_must(tc_query_add_stream(query, streams[i]));
    }
    tc_trial_must(tc_query_add_column(query, "v"));
    tc_trial_must(tc_query_add_stat(query, stat));
    tc_trial_must(tc_query_set_range(query, TC_LAB_START_NS, TC_LAB_START_NS + length_ns));
    return query;
}

double tc_lab_time(tc_query *query, size_t runs, tc_stat stat, double unit, const double *expected,
                   size_t rows)
{
    double *times_ms = tc_trial_new(runs, sizeof *times_ms);
    for (size_t run = 0; run < runs; run++) {
        tc_result *result;
        double start = tc_trial_seconds();
        tc_trial_must(tc_query_run(query, &result));
        times_ms[run] = (tc_trial_seconds() - start) * 1000;
        tc_trial_expect("rows", (double)tc_result_row_count(result), (double)rows);
        for (size_t row = 0; row < rows; row++) {
            tc_trial_expect(tc_stat_name(stat), tc_result_double(result, row, stat) * unit,
                            expected[row]);
        }
        tc_result_free(result);
    }
    double median = tc_trial_median(times_ms, runs);
    free(times_ms);
    return median;
}

double tc_lab_sum(const double *values, size_t count)
{
    int64_t cents = 0;
    for (size_t i = 0; i < count; i++) {
        cents += llround(values[i] * 100);
    }
    return (double)cents / 100;
}
