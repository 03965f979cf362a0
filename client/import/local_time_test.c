#include "client/import/local_time.h"

#include "tests/support/check.h"

/* In Amsterdam on 2024-10-27, at 01:00 UTC, the clocks went back from 03:00 to 02:00. */
#define MIDNIGHT_S INT64_C(1729987200)

static tc_zone *zone;

static void start(void)
{
    OK(tc_zone_load("Europe/Amsterdam", &zone));
}

static void stop(void)
{
    tc_zone_free(zone);
}

TestSuite(local_time, .init = start, .fini = stop);

/* Shows two streams the wall clock at each of these minutes after midnight UTC. */
static void expect_recovered(const int64_t *minutes, size_t count)
{
    tc_local_clock clocks[2] = {0};
    tc_repeats repeats = {0};
    for (size_t i = 0; i < 2 * count; i++) {
        int64_t time_s = MIDNIGHT_S + 60 * minutes[i / 2], time_ns;
        tc_wall_time wall = {.local_s = time_s + (minutes[i / 2] < 60 ? 7200 : 3600)};
        OK(tc_local_time_place(&clocks[i % 2], &repeats, i % 2, zone, &wall, &time_ns));
        cr_expect_eq(time_ns, time_s * 1000000000, "row %zu", i / 2);
    }
    tc_repeats_free(&repeats);
}

#define EXPECT_RECOVERED(...)                                                                      \
    expect_recovered((const int64_t[]){__VA_ARGS__}, TC_COUNT(((const int64_t[]){__VA_ARGS__})))

Test(local_time, an_ascending_file_passes_through_both_hours)
{
    EXPECT_RECOVERED(-60, -30, 0, 30, 60, 90, 120);
    EXPECT_RECOVERED(-60, 0, 60, 120);
}

Test(local_time, a_file_sorted_by_wall_clock_interleaves_the_hours)
{
    EXPECT_RECOVERED(-60, -30, 0, 60, 20, 80, 40, 100, 120);
}

Test(local_time, irregular_readings_turn_where_the_clock_steps_back)
{
    EXPECT_RECOVERED(-41, -7, 13, 52, 66, 101, 119, 133);
}

Test(local_time, a_descending_file_meets_the_later_hour_first)
{
    EXPECT_RECOVERED(150, 120, 90, 60, 30, 0, -30);
    EXPECT_RECOVERED(180, 120, 60, 0, -60);
    EXPECT_RECOVERED(140, 133, 119, 66, 52, 13, -7);
}

Test(local_time, a_skipped_time_needs_an_offset)
{
    tc_local_clock clock = {0};
    tc_repeats repeats = {0};
    tc_wall_time wall = {.local_s = 1711852200, .fraction_ns = 5}; /* 2024-03-31 02:30 */
    int64_t time_ns;
    EXPECT_STATUS(TC_ERR_INVALID, tc_local_time_place(&clock, &repeats, 0, zone, &wall, &time_ns));
    wall.has_offset = true;
    wall.offset_s = 3600;
    OK(tc_local_time_place(&clock, &repeats, 0, zone, &wall, &time_ns));
    cr_expect_eq(time_ns, 1711848600000000005);
}
