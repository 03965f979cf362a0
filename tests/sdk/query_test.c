#include "tests/sdk/fixture.h"

#include <stdio.h>

TestSuite(query, .init = start_fixture, .fini = stop_fixture);

/* The first three are faults of the paper's prototype. */

Test(query, a_range_that_ends_inside_a_window_keeps_its_points)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    OK(write_ramp(stream, (ramp){"v", START, MINUTE, 180, 1}, true));
    cr_assert_eq(stat_of(stream, "v", TC_STAT_SUM, (tc_range){START, START + 90 * MINUTE}),
                 90 * 91 / 2.0);
    cr_assert_eq(
        stat_of(stream, "v", TC_STAT_SUM, (tc_range){START + MINUTE, START + 2 * MINUTE + 1}),
        2 + 3);
    tc_stream_close(stream);
}

Test(query, a_sum_beyond_64_bits_is_exact_and_is_not_tampering)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    OK(write_ramp(stream, (ramp){"v", START, 10 * MINUTE, 100, INT64_MAX - 99}, true));
    tc_query *query;
    tc_result *result;
    char text[TC_TEXT_BYTES];
    OK(tc_query_new(owner.client, &query));
    OK(tc_query_add_stream(query, stream));
    OK(tc_query_add_stat(query, TC_STAT_SUM));
    OK(tc_query_add_stat(query, TC_STAT_VARIANCE_POP));
    OK(tc_query_run(query, &result));
    tc_result_text(result, 0, TC_STAT_SUM, text);
    cr_assert_str_eq(text, "922337203685477575750");
    cr_assert_eq(tc_result_double(result, 0, TC_STAT_VARIANCE_POP), 833.25);
    cr_assert_eq(tc_result_value(result, 0, TC_STAT_MIN).type, TC_TYPE_NONE);
    tc_result_free(result);
    tc_query_free(query);
    tc_stream_close(stream);
}

Test(query, a_stream_spans_all_time_in_windows_of_a_millisecond)
{
    tc_stream *stream = create_stream(&owner, "s", "1ms", "Pacific/Apia");
    const int64_t times[] = {TC_TIME_MIN, -1, 0, START, TC_TIME_MAX - 1};
    for (size_t i = 0; i < TC_COUNT(times); i++) {
        OK(write_ramp(stream, (ramp){"v", times[i], 0, 1, 1 << i}, true));
    }
    tc_range extent;
    OK(tc_stream_extent(stream, &extent.from, &extent.to));
    cr_assert(extent.from == TC_TIME_MIN && extent.to == TC_TIME_MAX);
    cr_assert_eq(stat_of(stream, "v", TC_STAT_SUM, ALL_TIME), 31);
    cr_assert_eq(stat_of(stream, "v", TC_STAT_MAX, ALL_TIME), 16);
    cr_assert_eq(stat_of(stream, "v", TC_STAT_SUM, (tc_range){TC_TIME_MIN + 1, TC_TIME_MAX - 1}),
                 14);
    EXPECT_STATUS(TC_ERR_INVALID, write_ramp(stream, (ramp){"v", TC_TIME_MAX, 0, 1, 0}, true));
    OK(tc_stream_delete_range(stream, TC_TIME_MIN, TC_TIME_MAX));
    cr_assert_eq(stat_of(stream, "v", TC_STAT_COUNT, ALL_TIME), 0);
    tc_stream_close(stream);
}

Test(query, a_mean_takes_one_round_trip_and_the_same_bytes_over_ten_times_the_range)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    OK(write_ramp(stream, (ramp){"v", START, MINUTE, 600000, 0}, true));
    int64_t bytes[2];
    for (int64_t i = 0, minutes = 50000; i < 2; i++, minutes *= 10) {
        server.faulty.reads = server.faulty.read_bytes = 0;
        cr_assert_eq(stat_of(stream, "v", TC_STAT_MEAN,
                             (tc_range){START + MINUTE, START + minutes * MINUTE}),
                     (double)minutes / 2);
        cr_assert_eq(server.faulty.reads, 1);
        bytes[i] = server.faulty.read_bytes;
    }
    cr_assert_leq(bytes[1], bytes[0] + 8);

    /* An extreme needs a summary for each month, day and hour of its cover, not for each window. */
    server.faulty.items_seen = 0;
    cr_assert_eq(
        stat_of(stream, "v", TC_STAT_MAX, (tc_range){START + MINUTE, START + 500000 * MINUTE}),
        499999);
    cr_assert_lt(server.faulty.items_seen, 120);
    tc_stream_close(stream);
}

Test(query, an_append_by_another_writer_costs_no_second_round_trip)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC"), *other = open_stream(&owner, "s");
    OK(write_ramp(stream, (ramp){"v", START, MINUTE, 130, 0}, false));
    OK(write_ramp(other, (ramp){"v", START + 130 * MINUTE, MINUTE, 5, 0}, false));
    server.faulty.reads = 0;
    cr_assert_eq(stat_of(stream, "v", TC_STAT_COUNT, (tc_range){START, START + DAY}), 135);
    cr_assert_eq(server.faulty.reads, 1);
    tc_stream_close(other);
    tc_stream_close(stream);
}

Test(query, many_buckets_are_fetched_in_batches_and_too_many_are_refused)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    OK(write_ramp(stream, (ramp){"v", START, MINUTE, 30000, 0}, true));
    tc_query *query;
    tc_result *result;
    OK(tc_query_new(owner.client, &query));
    OK(tc_query_add_stream(query, stream));
    OK(tc_query_set_every(query, "1m"));
    OK(tc_query_run(query, &result));
    size_t right = 0;
    for (size_t row = 0; row < tc_result_row_count(result); row++) {
        right += tc_result_double(result, row, TC_STAT_MEAN) == (double)row;
    }
    cr_assert(right == 30000 && tc_result_row_count(result) == 30000);
    tc_result_free(result);
    OK(tc_query_set_every(query, "1ns"));
    EXPECT_STATUS(TC_ERR_LIMIT, tc_query_run(query, &result));
    tc_query_free(query);
    tc_stream_close(stream);
}

Test(query, the_extent_skips_empty_records)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    OK(write_ramp(stream, (ramp){"v", START + 7, 4 * HOUR, 5, 0}, true));
    OK(tc_stream_delete_range(stream, START, START + HOUR));
    OK(tc_stream_delete_range(stream, START + 16 * HOUR, START + 17 * HOUR));
    tc_range extent;
    OK(tc_stream_extent(stream, &extent.from, &extent.to));
    cr_assert(extent.from == START + 4 * HOUR + 7 && extent.to == START + 12 * HOUR + 8);
    tc_stream_close(stream);
}

Test(query, thousands_of_streams_are_created_listed_and_asked_together)
{
    enum {
        COUNT = 4500
    };
    static tc_stream *streams[COUNT];
    static const char *names[COUNT];
    static char texts[COUNT][24];
    for (int i = 0; i < COUNT; i++) {
        snprintf(texts[i], sizeof texts[i], "cpu,host=%04d", i);
        names[i] = texts[i];
    }
    OK(tc_stream_create_many(owner.client, names, NULL, COUNT, streams));
    tc_writer *writer;
    tc_query *query;
    tc_result *result;
    tc_stream_list *list;
    OK(tc_writer_new(owner.client, &writer));
    OK(tc_query_new(owner.client, &query));
    tc_status status = TC_OK;
    for (int i = 0; i < COUNT; i++) {
        TC_THEN(status, append_ramp(writer, streams[i], (ramp){"v", START, 1, 1, i}));
        tc_stream_close(streams[i]);
    }
    OK(status);
    OK(tc_writer_flush(writer, 0));
    cr_assert_lt(server.faulty.commits, 10);
    OK(tc_stream_list_open(owner.client, "cpu,*", &list));
    for (size_t i = 0; i < tc_stream_list_count(list); i++) {
        TC_THEN(status, tc_query_add_stream(query, tc_stream_list_get(list, i)));
    }
    OK(TC_THEN(status, tc_query_run(query, &result)));
    size_t right = 0;
    for (size_t row = 0; row < tc_result_row_count(result); row++) {
        right += tc_result_double(result, row, TC_STAT_MAX) == (double)row &&
                 strcmp(tc_result_stream(result, row), names[row]) == 0;
    }
    cr_assert_eq(right, COUNT);
    tc_result_free(result);
    tc_query_free(query);
    tc_stream_list_close(list);
    tc_writer_free(writer);
}

Test(query, given_borders_make_the_buckets_and_first_and_last_have_their_times)
{
    tc_stream *streams[] = {create_stream(&owner, "a", "1h", "UTC"),
                            create_stream(&owner, "b", "1h", "Asia/Tokyo"),
                            create_stream(&owner, "c", "1h", "UTC")};
    const int64_t firsts[] = {1, 1000, 2};
    const int64_t borders[] = {TC_TIME_MIN + 1, START, START + 7 * MINUTE, TC_TIME_MAX - 1};
    tc_query *query;
    tc_result *result;
    OK(tc_query_new(owner.client, &query));
    for (size_t i = 0; i < TC_COUNT(streams); i++) {
        OK(write_ramp(streams[i], (ramp){"v", START, MINUTE, 180, firsts[i]}, true));
        OK(tc_query_add_stream(query, streams[i]));
        tc_stream_close(streams[i]);
    }
    OK(tc_query_add_stat(query, TC_STAT_COUNT));
    OK(tc_query_add_stat(query, TC_STAT_FIRST));
    OK(tc_query_add_stat(query, TC_STAT_LAST));
    tc_query_set_combine(query, true);
    OK(tc_query_set_borders(query, borders, TC_COUNT(borders)));
    EXPECT_STATUS(TC_ERR_INVALID, tc_query_set_borders(query, borders, 1));
    EXPECT_STATUS(TC_ERR_INVALID, tc_query_set_borders(query, (int64_t[]){1, 2, 2}, 3));
    EXPECT_STATUS(TC_ERR_INVALID, tc_query_set_borders(query, (int64_t[]){1, TC_TIME_MAX}, 2));

    OK(tc_query_run(query, &result));
    cr_assert_eq(tc_result_row_count(result), 3);
    cr_assert_eq(tc_result_time(result, 0, TC_STAT_FIRST), TC_TIME_MAX);
    cr_assert_eq(tc_result_double(result, 1, TC_STAT_COUNT), 3 * 7);
    cr_assert_eq(tc_result_time(result, 1, TC_STAT_LAST), START + 6 * MINUTE);
    cr_assert_eq(tc_result_double(result, 1, TC_STAT_LAST), 1006);
    cr_assert_eq(tc_result_start(result, 2), borders[2]);
    cr_assert_eq(tc_result_time(result, 2, TC_STAT_FIRST), borders[2]);
    cr_assert_eq(tc_result_double(result, 2, TC_STAT_FIRST), 1007);
    cr_assert_eq(tc_result_time(result, 2, TC_STAT_COUNT), TC_TIME_MAX);
    tc_result_free(result);

    OK(tc_query_set_range(query, START, START + HOUR));
    OK(tc_query_run(query, &result));
    cr_assert_eq(tc_result_row_count(result), 1);
    cr_assert_eq(tc_result_double(result, 0, TC_STAT_COUNT), 3 * 60);
    tc_result_free(result);
    tc_query_free(query);
}
