/* Streams that change between being matched and being read. */
#include "tests/sdk/fixture.h"

TestSuite(matched, .init = start_fixture, .fini = stop_fixture);

static const char *const columns[] = {"v", "w"};

static void count_values(tc_stream *stream, size_t counts[2])
{
    tc_scan *scan;
    int64_t time_ns;
    const tc_value *values;
    OK(tc_scan_open_with(stream, columns, 2, TC_TIME_MIN, TC_TIME_MAX, TC_SCAN_OPTIONAL_COLUMNS,
                         &scan));
    for (counts[0] = counts[1] = 0;;) {
        OK(tc_scan_next(scan, &time_ns, &values));
        if (values == NULL) {
            break;
        }
        counts[0] += values[0].type != TC_TYPE_NONE;
        counts[1] += values[1].type != TC_TYPE_NONE;
    }
    tc_scan_close(scan);
}

static size_t count_rows(tc_stream *stream)
{
    tc_query *query;
    tc_result *result;
    OK(tc_query_new(owner.client, &query));
    OK(tc_query_add_stream(query, stream));
    OK(tc_query_add_column(query, columns[0]));
    OK(tc_query_add_column(query, columns[1]));
    cr_assert_eq(tc_query_run(query, &result), TC_ERR_INVALID);
    tc_query_set_optional_columns(query, true);
    OK(tc_query_run(query, &result));
    size_t rows = tc_result_row_count(result);
    tc_result_free(result);
    tc_query_free(query);
    return rows;
}

Test(matched, an_optional_column_that_has_gone_is_empty)
{
    static const char *const names[] = {"alone", "in.table"};
    person elsewhere;
    person_elsewhere(&server, &owner, &elsewhere);
    for (size_t in_table = 0; in_table < 2; in_table++) {
        tc_stream *stream;
        size_t counts[2];
        OK(create_streams(&owner, &names[in_table], 1, in_table, &stream));
        OK(write_ramp(stream, (ramp){"v", START, MINUTE, 200, 1}, false));
        OK(write_ramp(stream, (ramp){"w", START, MINUTE, 100, 1}, false));

        tc_stream *same = open_stream(&elsewhere, names[in_table]);
        OK(tc_stream_delete_column(same, "v"));
        count_values(stream, counts);
        cr_assert(counts[0] == 0 && counts[1] == 100);
        cr_assert_eq(count_rows(stream), 1);

        OK(tc_stream_delete(same));
        tc_stream_close(same);
        OK(create_streams(&elsewhere, &names[in_table], 1, in_table, &same));
        count_values(stream, counts);
        cr_assert(counts[0] == 0 && counts[1] == 0);
        cr_assert_eq(count_rows(stream), 0);
        tc_stream_close(same);
        tc_stream_close(stream);
    }
    person_free(&elsewhere);
}
