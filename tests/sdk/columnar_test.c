/* Reads and writes that are large enough to use several threads, in arrays; and cancelling. */
#include "tests/sdk/fixture.h"

#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

TestSuite(columnar, .init = start_fixture, .fini = stop_fixture);

enum {
    ROWS = 400000
};

static int64_t times[ROWS], cents[ROWS];
static double prices[ROWS];

/* At 1 Hz: "price" has noise with two decimals, and "cents" the same as integers, but for every
 * seventh row of the second day. One price is no decimal. The last window stays open. */
static bool has_cents(size_t row)
{
    return row / 86400 != 1 || row % 7 != 0;
}

static tc_stream *write_prices(void)
{
    tc_stream *stream = create_stream(&owner, "prices", "1h", "UTC");
    uint64_t seed = 1;
    for (size_t row = 0; row < ROWS; row++) {
        times[row] = START + (int64_t)row * TC_NS_PER_S;
        cents[row] = random_below(&seed, 60000) - 1000;
        prices[row] = row == 123456 ? 1.0 / 3 : (double)cents[row] / 100;
    }
    tc_writer *writer;
    tc_column *price, *whole;
    OK(tc_writer_new(owner.client, &writer));
    OK(tc_writer_column(writer, stream, "price", &price));
    OK(tc_writer_column(writer, stream, "cents", &whole));
    OK(tc_column_append_many(price, times, prices, ROWS));
    for (size_t first = 0, end = 0; first < ROWS; first = ++end) {
        for (; end < ROWS && has_cents(end); end++) {
        }
        OK(tc_column_append_many_ints(whole, times + first, cents + first, end - first));
    }
    OK(tc_writer_flush(writer, 0));
    tc_writer_free(writer);
    return stream;
}

static void check_scan(tc_stream *stream, size_t first, size_t end, size_t capacity)
{
    static int64_t got_times[ROWS];
    static tc_scalar values[2][ROWS];
    static uint8_t types[2][ROWS];
    tc_scan *scan;
    OK(tc_scan_open(stream, (const char *[]){"price", "cents"}, 2, times[first], times[end - 1] + 1,
                    &scan));
    size_t row = first;
    bool same = true;
    for (size_t count = 1; count > 0;) {
        OK(tc_scan_next_many(scan, capacity, got_times, (tc_scalar *[]){values[0], values[1]},
                             (uint8_t *[]){types[0], types[1]}, &count));
        cr_assert(count <= capacity && row + count <= end);
        for (size_t i = 0; i < count; i++, row++) {
            same &= got_times[i] == times[row] && types[0][i] == TC_TYPE_DOUBLE &&
                    values[0][i].d == prices[row] &&
                    (has_cents(row) ? types[1][i] == TC_TYPE_INT && values[1][i].i == cents[row]
                                    : types[1][i] == TC_TYPE_NONE && isnan(values[1][i].d));
        }
        int64_t time_ns;
        const tc_value *one;
        OK(tc_scan_next(scan, &time_ns, &one));
        same &= one == NULL ? row == end : time_ns == times[row] && one[0].as.d == prices[row];
        row += one != NULL;
    }
    cr_assert(same && row == end, "rows %zu to %zu", first, end);
    EXPECT_STATUS(TC_ERR_INVALID, tc_scan_next_many(scan, 0, NULL, NULL, NULL, &row));
    tc_scan_close(scan);
}

static int compare_doubles(const void *a, const void *b)
{
    return TC_COMPARE(*(const double *)a, *(const double *)b);
}

/* The median has every bucket read its points, from which all else must then come in order. */
static void check_query(tc_stream *stream, size_t bucket_rows)
{
    static const tc_stat stats[] = {TC_STAT_COUNT, TC_STAT_SUM,  TC_STAT_MIN,
                                    TC_STAT_FIRST, TC_STAT_LAST, TC_STAT_TIME_MEAN};
    static double sorted[ROWS];
    int64_t borders[16];
    size_t buckets = TC_MIN((ROWS - 10) / bucket_rows, TC_COUNT(borders) - 1);
    for (size_t i = 0; i <= buckets; i++) {
        borders[i] = times[5 + i * bucket_rows];
    }
    tc_query *query;
    tc_result *indexed, *result;
    OK(tc_query_new(owner.client, &query));
    OK(tc_query_add_stream(query, stream));
    OK(tc_query_set_borders(query, borders, buckets + 1));
    for (size_t i = 0; i < TC_COUNT(stats); i++) {
        OK(tc_query_add_stat(query, stats[i]));
    }
    OK(tc_query_run(query, &indexed));
    OK(tc_query_add_quantile(query, 0.5));
    OK(tc_query_run(query, &result));
    cr_assert(tc_result_row_count(result) == 2 * buckets &&
              tc_result_series_length(result, 0) == buckets &&
              tc_result_series_length(result, 2 * buckets - 1) == 1);
    for (size_t i = 0; i < TC_COUNT(stats); i++) {
        tc_scalar values[2 * TC_COUNT(borders)];
        uint8_t types[2 * TC_COUNT(borders)];
        OK(tc_result_copy_values(result, 0, 2 * buckets, stats[i], values, types));
        for (size_t row = 0; row < 2 * buckets; row++) {
            tc_value wanted = tc_result_value(indexed, row, stats[i]);
            cr_assert(types[row] == wanted.type && values[row].i == wanted.as.i, "%s of row %zu",
                      tc_stat_name(stats[i]), row);
        }
    }
    double medians[TC_COUNT(borders)];
    int64_t starts[TC_COUNT(borders)], ends[TC_COUNT(borders)], lasts[TC_COUNT(borders)];
    OK(tc_result_copy_quantiles(result, buckets, buckets, 0, medians, NULL, NULL));
    OK(tc_result_copy_times(result, buckets, buckets, starts, ends));
    OK(tc_result_copy_point_times(result, buckets, buckets, TC_STAT_LAST, lasts));
    for (size_t i = 0; i < buckets; i++) {
        memcpy(sorted, prices + 5 + i * bucket_rows, bucket_rows * sizeof *sorted);
        qsort(sorted, bucket_rows, sizeof *sorted, compare_doubles);
        cr_assert(medians[i] == sorted[bucket_rows / 2] && starts[i] == borders[i] &&
                      ends[i] == borders[i + 1] && lasts[i] == ends[i] - TC_NS_PER_S,
                  "bucket %zu", i);
    }
    EXPECT_STATUS(TC_ERR_INVALID, tc_result_copy_times(result, 1, SIZE_MAX, starts, ends));
    EXPECT_STATUS(TC_ERR_INVALID, tc_result_copy_marks(result, 2 * buckets, 1, NULL));
    tc_result_free(indexed);
    tc_result_free(result);
    tc_query_free(query);
}

Test(columnar, large_scans_and_medians_have_every_point)
{
    tc_stream *stream = write_prices();
    check_scan(stream, 0, ROWS, ROWS);
    check_scan(stream, 86000, 130000, 1000);
    check_scan(stream, 90001, 90300, 1);
    check_query(stream, ROWS - 11);
    check_query(stream, 33333);
    check_query(stream, 601);
    tc_stream_close(stream);
}

Test(columnar, streams_that_are_divided_among_calls_all_count)
{
    enum {
        STREAMS = 40
    };
    tc_query *query;
    tc_result *result;
    tc_writer *writer;
    OK(tc_query_new(owner.client, &query));
    OK(tc_writer_new(owner.client, &writer));
    for (int i = 0; i < STREAMS; i++) {
        char name[16];
        tc_stream *stream;
        snprintf(name, sizeof name, "s%02d", i);
        OK(create_streams(&owner, &(const char *){name}, 1, i % 8 == 7, &stream));
        OK(append_ramp(writer, stream, (ramp){"v", START, MINUTE, 200, i}));
        OK(tc_query_add_stream(query, stream));
        tc_stream_close(stream);
    }
    OK(tc_writer_finish(writer, 0));
    OK(tc_query_set_range(query, START + 1, START + 150 * MINUTE));
    OK(tc_query_run(query, &result));
    cr_assert_eq(tc_result_row_count(result), STREAMS);
    for (size_t i = 0; i < STREAMS; i++) {
        cr_assert_eq(tc_result_double(result, i, TC_STAT_MEAN), (double)i + 75);
    }
    tc_result_free(result);
    tc_writer_free(writer);
    tc_query_free(query);
}

Test(columnar, late_points_leave_the_long_runs_around_them_alone)
{
    tc_stream *stream = create_stream(&owner, "late", "1h", "UTC");
    OK(write_ramp(stream, (ramp){"v", START, HOUR, 1000, 0}, true));
    for (int64_t i = 1; i <= 10; i++) {
        OK(write_ramp(stream, (ramp){"v", START + i * 90 * HOUR + 1, 1, 1, 0}, true));
    }
    cr_assert_eq(run_count(stream, TC_BASE_SERIES), 21);
    for (int64_t i = 1; i <= 20; i++) {
        OK(write_ramp(stream, (ramp){"v", START + 2 * i * HOUR + 1, 1, 1, 0}, true));
    }
    cr_assert_lt(run_count(stream, TC_BASE_SERIES), 21 + 16);
    cr_assert_eq(stat_of(stream, "v", TC_STAT_COUNT, ALL_TIME), 1030);
    tc_stream_close(stream);
}

Test(columnar, a_cancelled_call_fails_and_leaves_its_handles_usable)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    OK(write_ramp(stream, (ramp){"v", START, HOUR, 100, 0}, true));
    tc_canceller *canceller;
    tc_writer *writer;
    tc_scan *scan;
    OK(tc_canceller_new(&canceller));
    tc_canceller_attach(canceller);
    OK(tc_writer_new(owner.client, &writer));
    OK(append_ramp(writer, stream, (ramp){"w", START, HOUR, 5, 0}));
    OK(tc_scan_open(stream, NULL, 0, TC_TIME_MIN, TC_TIME_MAX, &scan));

    tc_canceller_cancel(canceller);
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, tc_writer_flush(writer, 0));
    cr_assert_eq(tc_last_cause(), TC_CAUSE_CANCELLED);
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, ask_stat(stream, "v", TC_STAT_SUM, ALL_TIME, &(double){0}));
    cr_assert_eq(tc_last_cause(), TC_CAUSE_CANCELLED);
    int64_t rows = 0, failures = 0, time_ns;
    for (const tc_value *values = NULL; rows < 100;) {
        if (tc_scan_next(scan, &time_ns, &values) != TC_OK) {
            cr_assert(tc_last_cause() == TC_CAUSE_CANCELLED && failures++ == 0);
            tc_canceller_reset(canceller);
        } else {
            cr_assert(values != NULL && time_ns == START + rows++ * HOUR);
        }
    }
    cr_assert_eq(failures, 1);
    OK(tc_writer_flush(writer, 0));
    cr_assert_eq(stat_of(stream, "w", TC_STAT_COUNT, ALL_TIME), 5);
    tc_scan_close(scan);
    tc_writer_free(writer);
    tc_canceller_free(canceller);
    tc_stream_close(stream);
}

typedef struct {
    int listener, connection;
    tc_canceller *canceller;
} silent_server;

static void *cancel_once_connected(void *context)
{
    silent_server *silent = context;
    silent->connection = accept(silent->listener, NULL, NULL);
    tc_canceller_cancel(silent->canceller);
    return NULL;
}

Test(columnar, another_thread_can_end_a_call_that_would_wait_for_an_hour)
{
    silent_server silent = {.listener = socket(AF_INET, SOCK_STREAM, 0)};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t len = sizeof address;
    cr_assert(bind(silent.listener, (struct sockaddr *)&address, len) == 0 &&
              listen(silent.listener, 1) == 0 &&
              getsockname(silent.listener, (struct sockaddr *)&address, &len) == 0);
    char text[32];
    snprintf(text, sizeof text, "127.0.0.1:%d", ntohs(address.sin_port));
    tc_client *client;
    OK(tc_client_open(NULL, text, &client));
    tc_client_set_timeout(client, 3600000);
    OK(tc_canceller_new(&silent.canceller));
    tc_canceller_attach(silent.canceller);
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, cancel_once_connected, &silent), 0);
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, tc_client_check(client, false));
    cr_assert_eq(tc_last_cause(), TC_CAUSE_CANCELLED);
    pthread_join(thread, NULL);
    tc_client_close(client);
    tc_canceller_free(silent.canceller);
    close(silent.connection);
    close(silent.listener);
}
