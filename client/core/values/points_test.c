#include "client/core/values/points.h"

#include "tests/support/check.h"

static tc_points make(const int64_t (*pairs)[2], size_t count)
{
    tc_points points = {0};
    OK(tc_points_reserve(&points, count));
    for (size_t i = 0; i < count; i++) {
        tc_points_push(&points, pairs[i][0], tc_value_int(pairs[i][1]));
    }
    return points;
}

Test(points, sorting_keeps_equal_times_in_order)
{
    uint64_t seed = 5;
    int64_t times[1000];
    tc_points points = {0};
    OK(tc_points_reserve(&points, TC_COUNT(times)));
    for (int64_t i = 0; i < 1000; i++) {
        times[i] = (random_below(&seed, 100) - 50) * (INT64_MAX / 50);
        tc_points_push(&points, times[i], tc_value_int(i));
    }
    OK(tc_points_sort(&points));
    cr_assert_eq(points.count, 1000);
    for (size_t i = 1; i < points.count; i++) {
        cr_assert_eq(points.times[i], times[points.values[i]]);
        cr_assert(
            points.times[i - 1] < points.times[i] ||
            (points.times[i - 1] == points.times[i] && points.values[i - 1] < points.values[i]));
    }
    tc_points_free(&points);
}

Test(points, an_overlay_replaces_all_at_its_times_and_reports_what_changed)
{
    static const int64_t old[][2] = {{1, 10}, {2, 20}, {2, 21}, {5, 50}, {9, 90}};
    static const int64_t fresh[][2] = {{1, 10}, {2, 22}, {3, 30}, {9, 90}};
    static const int64_t times[] = {1, 2, 3, 5, 9}, values[] = {10, 22, 30, 50, 90};
    tc_points points = make(old, TC_COUNT(old)), newer = make(fresh, TC_COUNT(fresh));
    tc_tally tally = {0};
    tc_range changed = {0};
    OK(tc_points_overlay(&points, &newer, &tally, &changed));
    cr_assert_eq(points.count, 5);
    cr_expect_arr_eq(points.times, times, sizeof times);
    cr_expect_arr_eq(points.values, values, sizeof values);
    cr_expect(tally.added == 1 && tally.changed == 1 && tally.unchanged == 2);
    cr_expect(changed.from == 2 && changed.to == 4);
    cr_expect_eq(tc_points_within(&points, (tc_range){2, 5}).count, 2);
    tc_points_free(&points);
    tc_points_free(&newer);
}
