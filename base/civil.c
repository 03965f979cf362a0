#include "base/civil.h"

#include "base/clock.h"

static const int days_before_month[13] = {0,   31,  59,  90,  120, 151, 181,
                                          212, 243, 273, 304, 334, 365};

static int days_before(int64_t year, int month)
{
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return days_before_month[month - 1] + (leap && month > 2);
}

static int64_t new_year(int64_t year)
{
    enum {
        LEAP_DAYS_BEFORE_1970 = 477
    };
    int64_t past = year - 1;
    return (year - 1970) * 365 + tc_floor_div(past, 4) - tc_floor_div(past, 100) +
           tc_floor_div(past, 400) - LEAP_DAYS_BEFORE_1970;
}

int tc_civil_month_days(int64_t year, int month)
{
    return days_before(year, month + 1) - days_before(year, month);
}

bool tc_civil_is_valid(tc_date date)
{
    return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           date.day <= tc_civil_month_days(date.year, date.month);
}

int64_t tc_civil_days(tc_date date)
{
    return new_year(date.year) + days_before(date.year, date.month) + date.day - 1;
}

tc_date tc_civil_date(int64_t days)
{
    enum {
        DAYS_IN_400_YEARS = 146097
    };
    tc_date date = {.year = 1971 + tc_floor_div(days * 400, DAYS_IN_400_YEARS)};
    while (new_year(date.year) > days) {
        date.year--;
    }
    int day_of_year = (int)(days - new_year(date.year));
    date.month = day_of_year / 31 + 1;
    date.month += days_before(date.year, date.month + 1) <= day_of_year;
    date.day = day_of_year - days_before(date.year, date.month) + 1;
    return date;
}
