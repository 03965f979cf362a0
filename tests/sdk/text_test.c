/* Text values through the writer and a scan. */
#include "base/limits.h"
#include "tests/sdk/fixture.h"

TestSuite(text, .init = start_fixture, .fini = stop_fixture);

/* Each row's value, in brackets. */
static void expect_rows(tc_stream *stream, const char *expected)
{
    tc_scan *scan;
    tc_buf shown = {0};
    const tc_value *values;
    EXPECT_STATUS(TC_ERR_INVALID,
                  tc_scan_open_with(stream, NULL, 0, TC_TIME_MIN, TC_TIME_MAX, 4, &scan));
    EXPECT_STATUS(TC_ERR_INVALID, tc_scan_open_with(stream, (const char *[]){"misspelt"}, 1,
                                                    TC_TIME_MIN, TC_TIME_MAX, TC_SCAN_TEXT, &scan));
    OK(tc_scan_open_with(stream, NULL, 0, TC_TIME_MIN, TC_TIME_MAX, TC_SCAN_TEXT, &scan));
    cr_assert_eq(tc_scan_column_count(scan), 1);
    OK(tc_scan_next(scan, &(int64_t){0}, &values));
    while (values != NULL) {
        char number[TC_TEXT_BYTES];
        tc_value_format(values[0], number);
        tc_buf_printf(&shown, "[%s]", values[0].type == TC_TYPE_TEXT ? values[0].as.text : number);
        OK(tc_scan_next(scan, &(int64_t){0}, &values));
    }
    cr_expect_str_eq(tc_buf_text(&shown), expected);
    tc_buf_free(&shown);
    tc_scan_close(scan);
}

static void write_text(tc_stream *stream, const char *text)
{
    tc_writer *writer;
    tc_column *column;
    OK(tc_writer_new(owner.client, &writer));
    OK(tc_writer_column(writer, stream, "v", &column));
    OK(tc_column_append_text(column, START, text));
    OK(tc_writer_flush(writer, 0));
    tc_writer_free(writer);
}

Test(text, replaces_text_and_not_numbers_even_when_the_queue_fills)
{
    static const char *const name = "door";
    tc_stream *stream;
    tc_writer *writer;
    tc_column *column;
    OK(create_streams(&owner, &name, 1, false, &stream));
    OK(tc_writer_new(owner.client, &writer));
    tc_writer_set_queue_limit(writer, 3);
    OK(tc_writer_column(writer, stream, "state", &column));
    OK(tc_column_append_text(column, START, "the first, which is replaced"));
    OK(tc_column_append_text(column, START + HOUR, "exactly 14 ..."));
    OK(tc_column_append_text(column, START, ""));
    OK(tc_column_append_int(column, START, 7));
    OK(tc_writer_flush(writer, 0));
    expect_rows(stream, "[7][][exactly 14 ...]");
    cr_expect_eq(tc_writer_added(writer) + tc_writer_changed(writer), 1);

    tc_writer_set_keep_duplicates(writer, true);
    OK(tc_column_append_text(column, START, "one of two texts"));
    OK(tc_column_append_text(column, START, "two"));
    OK(tc_writer_flush(writer, 0));
    expect_rows(stream, "[7][one of two texts][two][exactly 14 ...]");
    cr_expect_str_eq(tc_stream_text_column_name(stream, 0), "state");
    cr_expect(tc_stream_column_count(stream) == 1 && tc_stream_text_column_count(stream) == 1);

    char *large = calloc(TC_MAX_TEXT_BYTES + 2, 1);
    cr_assert_not_null(large);
    memset(large, 'x', TC_MAX_TEXT_BYTES + 1);
    EXPECT_STATUS(TC_ERR_LIMIT, tc_column_append_text(column, START, large));
    EXPECT_STATUS(TC_ERR_INVALID, tc_writer_column(writer, stream, "\x02state", &column));
    free(large);
    tc_writer_free(writer);
    tc_stream_close(stream);
}

Test(text, a_manifest_does_not_tell_short_texts_apart)
{
    static const char *const texts[] = {"ok", "a critical failure of the second pump"};
    uint64_t counts[TC_COUNT(texts)];
    for (size_t i = 0; i < TC_COUNT(texts); i++) {
        tc_stream *stream = create_stream(&owner, i == 0 ? "a" : "b", "1h", "UTC");
        write_text(stream, texts[i]);
        tc_state *state = tc_stream_state(stream);
        counts[i] = state->tail.points;
        tc_state_release(state);
        tc_stream_close(stream);
    }
    cr_expect(counts[0] > 0 && counts[0] == counts[1]);
}
