#include "client/core/values/statistic.h"

#include "tests/support/check.h"

static void add(tc_aggregate *aggregate, tc_value value)
{
    tc_points one = {&(int64_t){0}, &value.as.i, &(uint8_t){value.type}, 1, 0};
    tc_aggregate_add(aggregate, &one, TC_USUAL_PARTS);
}

static const char *text_of(const tc_aggregate *aggregate, tc_stat stat)
{
    static char text[TC_TEXT_BYTES];
    tc_statistic_text(aggregate, stat, text);
    return text;
}

Test(statistic, variance_has_no_cancellation)
{
    tc_aggregate all = {0};
    for (int i = 0; i <= 6; i++) {
        add(&all, tc_value_double(1e12 + i));
    }
    cr_expect_str_eq(text_of(&all, TC_STAT_VARIANCE_POP), "4");
    cr_expect_str_eq(text_of(&all, TC_STAT_STDDEV_POP), "2");
    cr_expect_str_eq(text_of(&all, TC_STAT_MEAN), "1000000000003");
    cr_expect_eq(tc_statistic_value(&all, TC_STAT_VARIANCE).as.d, 14.0 / 3);
}

Test(statistic, sums_keep_every_digit_and_leave_out_nan)
{
    tc_aggregate all = {0};
    add(&all, tc_value_double(0.1));
    add(&all, tc_value_double(NAN));
    add(&all, tc_value_double(0.2));
    cr_expect_eq(tc_statistic_value(&all, TC_STAT_SUM).as.d, 0.3);
    add(&all, tc_value_int(INT64_MAX));
    cr_expect_str_eq(text_of(&all, TC_STAT_SUM), "9223372036854775807.3");
    cr_expect_str_eq(text_of(&all, TC_STAT_COUNT), "3");
}

Test(statistic, too_few_points_leave_it_undefined)
{
    tc_aggregate all = {0};
    for (tc_stat stat = TC_STAT_COUNT; stat <= TC_STAT_STDDEV_POP; stat++) {
        cr_expect_str_eq(text_of(&all, stat), stat == TC_STAT_COUNT ? "0" : "");
    }
    add(&all, tc_value_int(5));
    cr_expect_str_eq(text_of(&all, TC_STAT_VARIANCE), "");
    cr_expect_str_eq(text_of(&all, TC_STAT_VARIANCE_POP), "0");
}
