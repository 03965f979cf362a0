#include "tests/sdk/table_model.h"

#include <stdio.h>

model_stream model_streams[NAMES];
const char *const model_columns[COLUMNS] = {"a", "b"};

const char *model_name(size_t number)
{
    static char names[NAMES][TC_TEXT_BYTES];
    if (names[number][0] == '\0') {
        snprintf(names[number], sizeof names[number], "s,k=%02zu", number);
    }
    return names[number];
}

static model_stream *model_of(const char *name)
{
    return &model_streams[strtoul(strchr(name, '=') + 1, NULL, 10)];
}

void check_points(tc_stream *stream, const model_stream *expected)
{
    model_stream read = {0};
    tc_range extent = {0}, told;
    tc_scan *scan;
    int64_t time_ns;
    const tc_value *values;
    tc_status status;
    OK(tc_scan_open(stream, NULL, 0, TC_TIME_MIN, TC_TIME_MAX, &scan));
    while ((status = tc_scan_next(scan, &time_ns, &values)) == TC_OK && values != NULL) {
        TC_ASSERT((time_ns - START) % STEP_NS == 0 && time_ns >= START &&
                  time_ns < slot_time(SLOTS));
        extent = tc_range_hull(extent, (tc_range){time_ns, time_ns + 1});
        for (size_t i = 0; i < tc_scan_column_count(scan); i++) {
            read.values[(time_ns - START) / STEP_NS][tc_scan_column_name(scan, i)[0] - 'a'] =
                values[i].type == TC_TYPE_INT ? (int32_t)values[i].as.i : 0;
        }
    }
    OK(status);
    tc_scan_close(scan);
    cr_assert(memcmp(read.values, expected->values, sizeof read.values) == 0,
              "the points of %s differ from the model", tc_stream_name(stream));
    for (size_t column = 0; column < COLUMNS; column++) {
        cr_assert_eq(tc_stream_has_column(stream, model_columns[column]),
                     expected->has_column[column], "%s", tc_stream_name(stream));
    }
    OK(tc_stream_extent(stream, &told.from, &told.to));
    cr_assert(tc_range_is_empty(extent) ? tc_range_is_empty(told)
                                        : extent.from == told.from && extent.to == told.to);
}

static bool is_right(const tc_result *result, size_t row)
{
    const model_stream *stream = model_of(tc_result_stream(result, row));
    tc_range times = {tc_result_start(result, row), tc_result_end(result, row)};
    int64_t count = 0, sum = 0, most = 0, last = 0;
    for (int64_t slot = 0; slot < SLOTS; slot++) {
        int32_t value = stream->values[slot][tc_result_column(result, row)[0] - 'a'];
        if (value != 0 && tc_range_has(times, slot_time(slot))) {
            count++;
            sum += value;
            most = TC_MAX(most, value);
            last = value;
        }
    }
    return tc_result_double(result, row, TC_STAT_COUNT) == (double)count &&
           (count == 0 || (tc_result_double(result, row, TC_STAT_SUM) == (double)sum &&
                           tc_result_double(result, row, TC_STAT_MAX) == (double)most &&
                           tc_result_double(result, row, TC_STAT_LAST) == (double)last));
}

static void check_query(tc_query *query, tc_range slots, const char *every, tc_buf *transcript)
{
    static const tc_stat stats[] = {TC_STAT_COUNT, TC_STAT_SUM, TC_STAT_MAX, TC_STAT_LAST};
    tc_result *result;
    for (size_t i = 0; i < TC_COUNT(stats); i++) {
        OK(tc_query_add_stat(query, stats[i]));
    }
    if (!tc_range_is_empty(slots)) {
        OK(tc_query_set_range(query, slot_time(slots.from), slot_time(slots.to)));
    }
    OK(tc_query_set_every(query, every));
    OK(tc_query_run(query, &result));
    for (size_t row = 0; row < tc_result_row_count(result); row++) {
        const char *name = strchr(tc_result_stream(result, row), ',');
        if (!is_right(result, row)) {
            cr_assert_fail("row %zu, of %s, is wrong", row, name);
        }
        tc_buf_printf(transcript, "%s %s %lld %lld %g\n", name, tc_result_column(result, row),
                      (long long)tc_result_start(result, row),
                      (long long)tc_result_end(result, row),
                      tc_result_double(result, row, TC_STAT_COUNT));
    }
    tc_result_free(result);
}

void check_all(const person *who, bool is_reader, tc_range slots, const char *every,
               tc_buf *transcript)
{
    tc_stream_list *list;
    tc_query *query;
    size_t listed = 0;
    OK(tc_stream_list_open(who->client, NULL, &list));
    OK(tc_query_new(who->client, &query));
    for (size_t i = 0; i < NAMES; i++) {
        if (is_reader ? model_streams[i].is_granted : model_streams[i].exists) {
            cr_assert_lt(listed, tc_stream_list_count(list), "%s is not listed", model_name(i));
            tc_stream *stream = tc_stream_list_get(list, listed++);
            cr_assert_eq(model_of(tc_stream_name(stream)), &model_streams[i], "%s is listed for %s",
                         tc_stream_name(stream), model_name(i));
            cr_assert_str_eq(tc_stream_window(stream), "1h");
            OK(tc_query_add_stream(query, stream));
        }
    }
    cr_assert_eq(listed, tc_stream_list_count(list));
    if (listed > 0) {
        check_query(query, slots, every, transcript);
    }
    tc_query_free(query);
    tc_stream_list_close(list);
}
