#include "base/civil.h"

#include "tests/support/check.h"

#include <time.h>

Test(civil, every_day_from_1600_to_2400_agrees_with_timegm)
{
    for (int64_t days = -135140; days < 157500; days++) {
        tc_date date = tc_civil_date(days), next = {date.year, date.month, date.day + 1};
        struct tm parts = {
            .tm_year = (int)date.year - 1900, .tm_mon = date.month - 1, .tm_mday = date.day};
        cr_assert(timegm(&parts) == days * 86400 && parts.tm_mday == date.day);
        cr_assert(tc_civil_is_valid(date) && tc_civil_days(date) == days);
        cr_assert_eq(tc_civil_is_valid(next), tc_civil_date(days + 1).day != 1);
    }
}

Test(civil, joins_exactly_the_times_that_a_point_can_have)
{
    int64_t time_ns;
    cr_expect(tc_civil_join(-9223372037, 145224192, &time_ns) && time_ns == INT64_MIN);
    cr_expect_not(tc_civil_join(-9223372037, 145224191, &time_ns));
    cr_expect(tc_civil_join(9223372036, 854775806, &time_ns) && time_ns == INT64_MAX - 1);
    cr_expect_not(tc_civil_join(9223372036, 854775807, &time_ns));
}
