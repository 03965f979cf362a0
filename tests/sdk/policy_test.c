/* Where decay, later views and several grants meet. */
#include "tests/sdk/fixture.h"

static person reader;

static void set_up(void)
{
    start_fixture();
    person_new(&server, &reader);
}

static void tear_down(void)
{
    person_free(&reader);
    stop_fixture();
}

TestSuite(policy, .init = set_up, .fini = tear_down);

/* Returns how many lines of warnings have this text. */
static int give(tc_stream *stream, tc_range times, const char *resolution, const char *column,
                tc_stat stat, const char *warning)
{
    tc_grant *grant =
        new_grant(resolution != NULL ? TC_GRANT_RESOLUTION : TC_GRANT_RANGE, times, resolution);
    OK(resolution != NULL ? tc_grant_add_stat(grant, stat) : TC_OK);
    OK(column != NULL ? tc_grant_add_column(grant, column) : TC_OK);
    OK(tc_stream_grant(stream, tc_identity_id(reader.identity), grant));
    int count = 0;
    for (const char *at = tc_grant_warnings(grant); (at = strstr(at, warning)) != NULL; at++) {
        count++;
    }
    tc_grant_free(grant);
    return count;
}

Test(policy, a_long_bucket_that_is_shared_after_decay_leaves_the_present_writable)
{
    int64_t now_ns = tc_clock_now_ns();
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    OK(write_ramp(stream, (ramp){"v", now_ns - 200 * DAY, 6 * HOUR, 800, 0}, true));
    /* For ever never turns into something shorter. */
    EXPECT_STATUS(TC_ERR_INVALID, tc_stream_set_retention(stream, NULL, "100d"));
    OK(tc_stream_set_retention(stream, "", ""));
    OK(tc_stream_set_retention(stream, "60d", "100d"));
    OK(tc_stream_decay(stream));
    give(stream, ALL_TIME, "100y", NULL, TC_STAT_MEAN, "gap");
    OK(tc_stream_set_retention(stream, "30d", "100d"));
    OK(tc_stream_decay(stream));
    cr_assert_gt(tc_state_points_from(stream->state), now_ns - 31 * DAY);
    OK(write_ramp(stream, (ramp){"v", now_ns, 1, 1, 0}, true));
    cr_assert_eq(stat_of(stream, "v", TC_STAT_COUNT, ALL_TIME), 801);
    tc_stream_close(stream);
}

Test(policy, views_that_need_points_do_not_vouch_for_each_other)
{
    int64_t now_ns = tc_clock_now_ns();
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    OK(write_ramp(stream, (ramp){"a", now_ns - 400 * DAY, 6 * HOUR, 1600, 0}, true));
    give(stream, ALL_TIME, "1y", NULL, TC_STAT_SLOPE, "gap");
    give(stream, ALL_TIME, "1y", "a", TC_STAT_SLOPE, "gap");
    OK(tc_stream_set_retention(stream, "370d", NULL));
    OK(tc_stream_decay(stream));
    int64_t kept_ns = tc_state_points_from(stream->state);
    cr_assert_gt(kept_ns, TC_TIME_MIN);
    EXPECT_STATUS(TC_ERR_INVALID, write_ramp(stream, (ramp){"a", kept_ns - 1, 1, 1, 5}, true));
    OK(write_ramp(stream, (ramp){"b", stream->state->decay.writable_ns, 1, 1, 5}, true));
    tc_stream_close(stream);
}

Test(policy, an_increase_is_withheld_while_the_bucket_before_it_is_withdrawn)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    OK(write_ramp(stream, (ramp){"v", START, HOUR, 5 * 24, 0}, true));
    give(stream, ALL_TIME, "1d", NULL, TC_STAT_INCREASE, "gap");
    tc_stream_list *shared;
    OK(tc_stream_list_open(reader.client, NULL, &shared));
    tc_stream *theirs = tc_stream_list_get(shared, 0);
    tc_range third_day = {START + 2 * DAY, START + 3 * DAY};

    /* A full queue writes the correction and does not publish it. */
    tc_writer *writer;
    OK(tc_writer_new(owner.client, &writer));
    tc_writer_set_queue_limit(writer, 1);
    OK(append_ramp(writer, stream, (ramp){"v", third_day.from - HOUR, -HOUR, 2, 46}));
    EXPECT_STATUS(TC_ERR_INCOMPLETE,
                  ask_stat(theirs, "v", TC_STAT_INCREASE, third_day, &(double){0}));
    cr_assert_eq(stat_of(theirs, "v", TC_STAT_LAST, third_day), 71);
    OK(tc_writer_finish(writer, 0));
    cr_assert_eq(stat_of(theirs, "v", TC_STAT_INCREASE, third_day), 71 - 46);
    tc_writer_free(writer);
    tc_stream_list_close(shared);
    tc_stream_close(stream);
}

Test(policy, a_gap_inside_another_has_its_own_warning)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    give(stream, (tc_range){START, START + 31 * DAY}, NULL, NULL, 0, "gap");
    cr_assert_eq(give(stream, (tc_range){START + 300 * DAY, START + 365 * DAY}, NULL, NULL, 0,
                      "totals of the gap"),
                 1);
    give(stream, (tc_range){START + 150 * DAY, START + 150 * DAY + 10 * HOUR}, "1h", NULL,
         TC_STAT_SUM, "gap");
    cr_assert_eq(give(stream, (tc_range){START + 150 * DAY + 11 * HOUR, START + 151 * DAY}, "1h",
                      NULL, TC_STAT_SUM, "from 2021-05-31T10:00:00Z until 2021-05-31T11:00:00Z"),
                 1);
    tc_stream_close(stream);
}

Test(policy, days_and_two_hours_differ_in_summer_even_if_they_agreed_in_1970)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "Europe/Berlin");
    give(stream, ALL_TIME, "1d", NULL, TC_STAT_SUM, "finer");
    cr_assert_eq(give(stream, ALL_TIME, "1h", NULL, TC_STAT_SUM, "finer"), 0);
    cr_assert_gt(give(stream, ALL_TIME, "2h", NULL, TC_STAT_SUM, "finer"), 0);
    tc_stream_close(stream);
}

typedef struct {
    size_t decayed, denied;
} outcomes;

static tc_status count_outcome(void *context, tc_stream *stream, tc_status outcome)
{
    outcomes *seen = context;
    seen->decayed += outcome == TC_OK && tc_state_points_from(stream->state) > START;
    seen->denied += outcome == TC_ERR_DENIED && strstr(tc_last_error(), "changing") != NULL;
    return TC_OK;
}

Test(policy, streams_decay_together_past_one_that_fails_and_one_that_is_named_twice)
{
    tc_stream *shared = create_stream(&owner, "shared", "1h", "UTC"), *streams[4];
    give(shared, ALL_TIME, NULL, NULL, TC_STAT_MEAN, "gap");
    tc_stream_list *list;
    OK(tc_stream_list_open(reader.client, NULL, &list));
    for (size_t i = 0; i < 2; i++) {
        streams[i] = create_stream(&reader, i == 0 ? "a" : "b", "1h", "UTC");
        OK(write_ramp(streams[i], (ramp){"v", START, HOUR, 100, 0}, false));
        OK(tc_stream_set_retention(streams[i], "30d", NULL));
    }
    streams[2] = tc_stream_list_get(list, 0);
    streams[3] = streams[0];
    outcomes seen = {0};
    OK(tc_stream_decay_many(streams, 4, count_outcome, &seen));
    cr_assert(seen.decayed == 3 && seen.denied == 1);
    cr_assert_eq(stat_of(streams[1], "v", TC_STAT_COUNT, ALL_TIME), 100);

    OK(tc_stream_decay_many(NULL, 0, count_outcome, &seen));
    streams[3] = shared;
    EXPECT_STATUS(TC_ERR_INVALID, tc_stream_decay_many(streams, 4, count_outcome, &seen));
    tc_stream_list_close(list);
    tc_stream_close(streams[0]);
    tc_stream_close(streams[1]);
    tc_stream_close(shared);
}
