/* What tc_stream_each_coverage says may be read, against what queries then answer. */
#include <stdio.h>

#include "tests/sdk/fixture.h"

TestSuite(coverage, .init = start_fixture, .fini = stop_fixture);

typedef struct {
    size_t count;
    struct {
        tc_range times;
        tc_coarseness coarseness;
        char resolution[16];
        int64_t points_from_ns;
        bool has_mean, has_max;
    } items[4];
} coverages;

static void note(void *context, const tc_coverage *coverage)
{
    coverages *all = context;
    cr_assert_lt(all->count, TC_COUNT(all->items));
    size_t i = all->count++;
    tc_coverage_range(coverage, &all->items[i].times.from, &all->items[i].times.to);
    all->items[i].coarseness = tc_coverage_coarseness(coverage);
    snprintf(all->items[i].resolution, sizeof all->items[i].resolution, "%s",
             tc_coverage_resolution(coverage, &(int64_t){0}));
    all->items[i].points_from_ns = tc_coverage_points_from(coverage);
    all->items[i].has_mean = tc_coverage_has_stat(coverage, TC_STAT_MEAN);
    all->items[i].has_max = tc_coverage_has_stat(coverage, TC_STAT_MAX);
}

static coverages coverages_of(tc_stream *stream, const char *column, tc_range times)
{
    coverages all = {0};
    tc_stream_each_coverage(stream, column, times.from, times.to, note, &all);
    return all;
}

Test(coverage, a_reader_has_one_for_each_grant_of_the_column)
{
    person reader;
    person_new(&server, &reader);
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    OK(write_ramp(stream, (ramp){"v", START, HOUR, 240, 0}, true));
    OK(write_ramp(stream, (ramp){"w", START, HOUR, 240, 0}, true));
    tc_grant *means = new_grant(TC_GRANT_RESOLUTION, (tc_range){START, START + 5 * DAY}, "1d");
    tc_grant *points =
        new_grant(TC_GRANT_RANGE, (tc_range){START + 7 * DAY, START + 8 * DAY}, NULL);
    OK(tc_grant_add_stat(means, TC_STAT_MEAN));
    OK(tc_grant_add_column(means, "v"));
    OK(tc_stream_grant(stream, tc_identity_id(reader.identity), means));
    OK(tc_stream_grant(stream, tc_identity_id(reader.identity), points));
    tc_stream_list *list;
    OK(tc_stream_list_open(reader.client, NULL, &list));
    tc_stream *shared = tc_stream_list_get(list, 0);

    tc_range asked = {START + HOUR, START + 7 * DAY + HOUR};
    coverages got = coverages_of(shared, "v", asked);
    cr_assert_eq(got.count, 2);
    cr_assert(got.items[0].times.from == START + DAY && got.items[0].times.to == START + 5 * DAY);
    cr_assert_eq(got.items[0].coarseness, TC_COARSE_BY_GRANT);
    cr_assert_str_eq(got.items[0].resolution, "1d");
    cr_assert_eq(got.items[0].points_from_ns, TC_TIME_MAX);
    cr_assert(got.items[0].has_mean && !got.items[0].has_max);
    cr_assert(got.items[1].times.from == START + 7 * DAY && got.items[1].times.to == asked.to);
    cr_assert_eq(got.items[1].coarseness, TC_COARSE_NOWHERE);
    cr_assert_str_eq(got.items[1].resolution, "");
    cr_assert_eq(coverages_of(shared, "w", asked).count, 1);

    cr_assert_eq(stat_of(shared, "v", TC_STAT_MEAN, got.items[0].times), 71.5);
    cr_assert_eq(stat_of(shared, "v", TC_STAT_MAX, got.items[1].times), 168);
    EXPECT_STATUS(TC_ERR_DENIED,
                  ask_stat(shared, "v", TC_STAT_MAX, got.items[0].times, &(double){0}));
    tc_stream_list_close(list);
    tc_grant_free(means);
    tc_grant_free(points);
    tc_stream_close(stream);
    person_free(&reader);
}

Test(coverage, an_owner_reads_windows_where_points_have_decayed)
{
    int64_t now_ns = tc_clock_now_ns(), points_ns;
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    OK(write_ramp(stream, (ramp){"v", now_ns - 100 * DAY, 6 * HOUR, 400, 0}, true));
    OK(tc_stream_set_retention(stream, "30d", NULL));
    OK(tc_stream_decay(stream));
    tc_stream_decayed(stream, &points_ns, &(int64_t){0});

    coverages old = coverages_of(stream, NULL, (tc_range){now_ns - 90 * DAY, now_ns});
    cr_assert_eq(old.count, 1);
    cr_assert_eq(old.items[0].coarseness, TC_COARSE_BY_DECAY);
    cr_assert_str_eq(old.items[0].resolution, "1h");
    cr_assert_eq(old.items[0].points_from_ns, points_ns);
    coverages recent = coverages_of(stream, "v", (tc_range){points_ns, now_ns});
    cr_assert_eq(recent.items[0].coarseness, TC_COARSE_NOWHERE);
    tc_stream_close(stream);
}
