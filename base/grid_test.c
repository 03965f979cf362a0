#include "base/grid.h"

#include "tests/support/check.h"

Test(grid, cells_follow_the_calendar_of_their_zone)
{
    static const struct {
        const char *zone, *period, *time, *start;
        int64_t minutes;
    } cases[] = {
        {"Europe/Amsterdam", "1d", "2024-03-31T12:00", "2024-03-31T00:00:00+01:00", 23 * 60},
        {"Europe/Amsterdam", "1d", "2024-10-27T23:59", "2024-10-27T00:00:00+02:00", 25 * 60},
        {"Australia/Lord_Howe", "1d", "2024-04-07T12:00", "2024-04-07T00:00:00+11:00", 1470},
        {"America/Sao_Paulo", "1d", "2017-10-15T12:00", "2017-10-15T01:00:00-02:00", 23 * 60},
        {"Pacific/Apia", "1d", "2011-12-31T00:00", "2011-12-31T00:00:00+14:00", 1440},
        {"UTC", "1w", "2024-03-31T23:00", "2024-03-25T00:00:00Z", 7 * 1440},
        {"UTC", "1w", "1969-12-28T23:00", "1969-12-22T00:00:00Z", 7 * 1440},
        {"UTC", "1mo", "1968-02-29T23:00", "1968-02-01T00:00:00Z", 29 * 1440},
        {"UTC", "1y", "1900-07-01", "1900-01-01T00:00:00Z", 365 * 1440},
        {"+05:45", "7h", "1960-01-01T08:00", "1960-01-01T07:00:00+05:45", 7 * 60},
    };
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        tc_zone *zone;
        tc_period period;
        int64_t time_ns;
        char text[TC_TEXT_BYTES];
        OK(tc_zone_load(cases[i].zone, &zone));
        OK(tc_period_parse(cases[i].period, &period));
        OK(tc_time_parse(zone, cases[i].time, &time_ns));
        tc_grid grid = tc_grid_near(period, zone, time_ns);
        int64_t cell = tc_grid_cell(&grid, time_ns);
        tc_range times = tc_grid_times(&grid, (tc_range){cell, cell + 1});
        tc_time_format(zone, times.from, text);
        cr_expect_str_eq(text, cases[i].start);
        cr_expect_eq(times.to - times.from, cases[i].minutes * 60 * TC_NS_PER_S, "%s", text);
        tc_zone_free(zone);
    }
}

Test(grid, every_time_lies_in_its_cell_up_to_the_ends_of_time)
{
    static const char *const periods[] = {"1ms", "7h", "1d", "3d", "2w", "1mo", "200y"};
    uint64_t seed = 7;
    tc_zone *zone;
    OK(tc_zone_load("America/St_Johns", &zone));
    for (size_t p = 0; p < TC_COUNT(periods); p++) {
        tc_period period;
        OK(tc_period_parse(periods[p], &period));
        tc_grid grid = tc_grid_near(period, zone, 0);
        for (int i = 0; i < 2000; i++) {
            int64_t time_ns = i == 0   ? TC_TIME_MIN
                              : i == 1 ? TC_TIME_MAX - 1
                                       : (int64_t)tc_splitmix(&seed);
            int64_t cell = tc_grid_cell(&grid, time_ns);
            tc_range times = tc_grid_times(&grid, (tc_range){cell, cell + 1});
            cr_assert(tc_range_has(times, time_ns), "%s, case %d", periods[p], i);
            tc_range inside = tc_grid_inside(&grid, times);
            cr_assert(inside.from == cell && inside.to == cell + 1);
            cr_assert(
                tc_range_is_empty(tc_grid_inside(&grid, (tc_range){times.from + 1, times.to})));
        }
    }
    tc_zone_free(zone);
}

Test(grid, periods_print_in_their_longest_unit_and_have_limits)
{
    static const char *const good[][2] = {
        {"120min", "2h"}, {"24h", "24h"}, {"24mo", "2y"}, {"1500ms", "1500ms"}};
    static const char *const bad[] = {"",     "d", "0s",   "-1d",
                                      "1.5h", "1", "300y", "999999999999999999h"};
    tc_period period;
    char text[TC_TEXT_BYTES];
    for (size_t i = 0; i < TC_COUNT(good); i++) {
        OK(tc_period_parse(good[i][0], &period));
        tc_period_format(period, text);
        cr_expect_str_eq(text, good[i][1]);
    }
    for (size_t i = 0; i < TC_COUNT(bad); i++) {
        EXPECT_STATUS(TC_ERR_INVALID, tc_period_parse(bad[i], &period));
    }
}
