/* Points that another client writes to a column while it is being deleted. */
#include "tests/sdk/fixture.h"

#include <math.h>
#include <stdio.h>

enum {
    OLD_POINTS = 3, /* in two months, so that there are views, and the last in an open window */
    OLD_SUM = 1 + 2 + 3,
    RIVALS_VALUE = 100,
    LATER_VALUE = 10000
};

#define OLD_STEP (20 * DAY)

static person rival;
static tc_stream *streams[2]; /* one that loses its column "v", and its neighbour */
static tc_stream *rivals_stream;
static int64_t rivals_time_ns, rivals_points;

static void set_up(void)
{
    start_fixture();
    person_elsewhere(&server, &owner, &rival);
}

static void tear_down(void)
{
    person_free(&rival);
    stop_fixture();
}

TestSuite(column_race, .init = set_up, .fini = tear_down);

static void begin_case(bool in_table, int64_t time_ns)
{
    static int cases;
    char names[2][TC_TEXT_BYTES];
    tc_writer *writer;
    snprintf(names[0], sizeof names[0], "s%d", ++cases);
    snprintf(names[1], sizeof names[1], "neighbour%d", cases);
    OK(create_streams(&owner, (const char *const[]){names[0], names[1]}, 2, in_table, streams));
    OK(tc_writer_new(owner.client, &writer));
    OK(append_ramp(writer, streams[0], (ramp){"v", START, OLD_STEP, OLD_POINTS, 1}));
    OK(append_ramp(writer, streams[0], (ramp){"w", START, OLD_STEP, OLD_POINTS, 1}));
    OK(append_ramp(writer, streams[1], (ramp){"v", START, OLD_STEP, OLD_POINTS, 1}));
    OK(tc_writer_flush(writer, 0));
    tc_writer_free(writer);
    rivals_stream = open_stream(&rival, names[0]);
    rivals_time_ns = time_ns;
    rivals_points = 0;
}

/* In one commit, a point for the column that is being deleted and one for the other. */
static tc_status write_as_rival(void)
{
    tc_writer *writer;
    ramp point = {"v", rivals_time_ns + rivals_points++, 1, 1, RIVALS_VALUE};
    TC_TRY(tc_writer_new(rival.client, &writer));
    tc_status status = append_ramp(writer, rivals_stream, point);
    point.column = "w";
    TC_THEN(status, append_ramp(writer, rivals_stream, point));
    TC_THEN(status, tc_writer_flush(writer, 0));
    tc_writer_free(writer);
    return status;
}

static double scanned_sum(tc_stream *stream, const char *column)
{
    tc_scan *scan;
    const tc_value *values;
    double sum = 0;
    OK(tc_scan_open_with(stream, &column, 1, TC_TIME_MIN, TC_TIME_MAX, TC_SCAN_OPTIONAL_COLUMNS,
                         &scan));
    do {
        OK(tc_scan_next(scan, &(int64_t){0}, &values));
        sum += values != NULL ? (double)values[0].as.i : 0;
    } while (values != NULL);
    tc_scan_close(scan);
    return sum;
}

/* The points, the index and the views of days and of months must agree. */
static void expect_sum(tc_stream *stream, const char *column, double expected)
{
    static const char *const lengths[] = {NULL, "1d", "1mo"};
    const char *name = tc_stream_name(stream);
    double sum = scanned_sum(stream, column);
    cr_assert_eq(sum, expected, "%s %s has %g, not %g", name, column, sum, expected);
    for (size_t i = 0; i < TC_COUNT(lengths); i++) {
        tc_query *query;
        tc_result *result;
        OK(tc_query_new(stream->client, &query));
        OK(tc_query_add_stream(query, stream));
        OK(tc_query_add_column(query, column));
        OK(tc_query_add_stat(query, TC_STAT_SUM));
        OK(tc_query_set_every(query, lengths[i]));
        OK(tc_query_run(query, &result));
        sum = 0;
        for (size_t row = 0; row < tc_result_row_count(result); row++) {
            sum += fmax(tc_result_double(result, row, TC_STAT_SUM), 0);
        }
        cr_assert_eq(sum, expected, "%s %s adds up to %g, not %g", name, column, sum, expected);
        tc_result_free(result);
        tc_query_free(query);
    }
}

/* Gives the sum that the column was left with. Writing to it must bring back nothing more. */
static double end_case(void)
{
    double left = scanned_sum(streams[0], "v");
    if (left > 0) {
        expect_sum(streams[0], "v", left);
    } else {
        EXPECT_STATUS(TC_ERR_INVALID,
                      ask_stat(streams[0], "v", TC_STAT_SUM, ALL_TIME, &(double){0}));
    }
    OK(write_ramp(streams[0], (ramp){"v", START + 70 * DAY, 1, 1, LATER_VALUE}, true));
    expect_sum(streams[0], "v", left + LATER_VALUE);
    expect_sum(streams[0], "w", (double)(OLD_SUM + rivals_points * RIVALS_VALUE));
    expect_sum(streams[1], "v", OLD_SUM);
    tc_stream_close(rivals_stream);
    tc_streams_close(streams, 2);
    return left;
}

/* ---- One point ---- */

static int moments_left;

/* The moments are before and after each commit. The first kind follows the commit's reads. */
static tc_status pass_moment(faulty *self)
{
    (void)self;
    if (moments_left-- == 0) {
        TC_ASSERT(write_as_rival() == TC_OK);
    }
    return TC_OK;
}

static tc_status pass_moment_after(faulty *self, tc_outcome *outcomes, size_t count)
{
    (void)outcomes, (void)count;
    return pass_moment(self);
}

static void race_at_each_moment(bool in_table, int64_t time_ns)
{
    int deleted = 0, kept = 0;
    for (int moment = 0;; moment++) {
        begin_case(in_table, time_ns);
        moments_left = moment;
        server.faulty.before_commit = pass_moment;
        server.faulty.after_commit = pass_moment_after;
        OK(tc_stream_delete_column(streams[0], "v"));
        server.faulty.before_commit = NULL;
        server.faulty.after_commit = NULL;
        double left = end_case();
        if (rivals_points == 0) {
            break;
        }
        /* It goes if it came before the commit that deletes the column, and only then. */
        cr_assert(left == RIVALS_VALUE || (left == 0 && kept == 0), "%d: %g", moment, left);
        deleted += left == 0;
        kept += left > 0;
    }
    cr_assert(deleted >= 3 && kept >= 1, "%d, %d", deleted, kept);
}

#define IN_A_CLOSED_WINDOW (START + MINUTE)
#define IN_THE_OPEN_WINDOW (START + (OLD_POINTS - 1) * OLD_STEP + MINUTE)

Test(column_race, in_a_table_a_point_goes_with_the_column_or_is_wholly_there)
{
    race_at_each_moment(true, IN_A_CLOSED_WINDOW);
    race_at_each_moment(true, IN_THE_OPEN_WINDOW);
}

Test(column_race, alone_a_point_goes_with_the_column_or_is_wholly_there)
{
    race_at_each_moment(false, IN_A_CLOSED_WINDOW);
    race_at_each_moment(false, IN_THE_OPEN_WINDOW);
}

/* ---- A rival that keeps writing ---- */

static int64_t most_points;
static bool is_rival_writing;

/* The worst moment: the column has no points left, and is about to be deleted. */
static tc_status write_when_empty(faulty *self)
{
    (void)self;
    double count;
    if (!is_rival_writing && rivals_points < most_points &&
        ask_stat(rivals_stream, "v", TC_STAT_COUNT, ALL_TIME, &count) == TC_OK && count == 0) {
        is_rival_writing = true;
        TC_ASSERT(write_as_rival() == TC_OK);
        is_rival_writing = false;
    }
    return TC_OK;
}

static tc_status delete_against(int64_t points)
{
    most_points = points;
    server.faulty.before_commit = write_when_empty;
    tc_status status = tc_stream_delete_column(streams[0], "v");
    server.faulty.before_commit = NULL;
    return status;
}

Test(column_race, no_point_is_left_hidden_however_often_the_deletion_loses_the_race)
{
    for (int in_table = 0; in_table < 2; in_table++) {
        begin_case(in_table, IN_A_CLOSED_WINDOW);
        OK(delete_against(12));
        int64_t written = rivals_points;
        cr_assert_eq(end_case(), 0);
        cr_assert_eq(written, 12);
    }
}

Test(column_race, a_deletion_that_never_catches_up_fails_and_can_be_repeated)
{
    begin_case(true, IN_THE_OPEN_WINDOW);
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, delete_against(INT64_MAX));
    cr_assert(strstr(tc_last_error(), "keeps being written") != NULL, "%s", tc_last_error());
    expect_sum(streams[0], "v", RIVALS_VALUE);
    OK(tc_stream_delete_column(streams[0], "v"));
    cr_assert_eq(end_case(), 0);
}
