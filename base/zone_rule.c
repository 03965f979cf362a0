#include "base/zone_rule.h"

#include "base/civil.h"
#include "base/clock.h"
#include "base/text_cursor.h"

static void skip_abbreviation(tc_cursor *text)
{
    size_t before = text->rest.len;
    if (tc_text_accept(text, '<')) {
        while (!text->failed && !tc_text_accept(text, '>')) {
            tc_cursor_u8(text);
        }
    } else {
        tc_text_letters(text);
    }
    tc_cursor_require(text, before - text->rest.len >= 3);
}

static int32_t read_time(tc_cursor *text)
{
    int32_t sign = tc_text_accept(text, '-') ? -1 : 1;
    tc_text_accept(text, '+');
    int64_t seconds = tc_text_digits(text, 1, 3) * 3600;
    for (int64_t unit = 60; unit > 0 && tc_text_accept(text, ':'); unit /= 60) {
        seconds += tc_text_digits(text, 1, 2) * unit;
    }
    tc_cursor_require(text, seconds < 7 * TC_S_PER_DAY);
    return sign * (int32_t)seconds;
}

static tc_rule_date read_date(tc_cursor *text)
{
    tc_rule_date date = {.time_s = 2 * 3600};
    tc_text_expect(text, ',');
    if (tc_text_accept(text, 'M')) {
        date.form = 'M';
        date.month = (int)tc_text_digits(text, 1, 2);
        tc_text_expect(text, '.');
        date.week = (int)tc_text_digits(text, 1, 1);
        tc_text_expect(text, '.');
        date.day = (int)tc_text_digits(text, 1, 1);
        tc_cursor_require(text, date.month >= 1 && date.month <= 12 && date.week >= 1 &&
                                    date.week <= 5 && date.day <= 6);
    } else {
        date.form = tc_text_accept(text, 'J') ? 'J' : 'D';
        date.day = (int)tc_text_digits(text, 1, 3);
        tc_cursor_require(text, date.day >= (date.form == 'J') && date.day <= 365);
    }
    if (tc_text_accept(text, '/')) {
        date.time_s = read_time(text);
    }
    return date;
}

bool tc_zone_rule_parse(tc_bytes text, tc_zone_rule *rule)
{
    tc_cursor cursor = tc_cursor_over(text);
    skip_abbreviation(&cursor);
    *rule = (tc_zone_rule){.standard_s = -read_time(&cursor)};
    rule->has_daylight = cursor.rest.len > 0;
    if (rule->has_daylight) {
        skip_abbreviation(&cursor);
        rule->daylight_s =
            tc_text_peek(&cursor) == ',' ? rule->standard_s + 3600 : -read_time(&cursor);
        rule->start = read_date(&cursor);
        rule->end = read_date(&cursor);
    }
    return tc_cursor_done(&cursor) &&
           TC_MAX(rule->standard_s, rule->daylight_s) < TC_MAX_OFFSET_S &&
           TC_MIN(rule->standard_s, rule->daylight_s) > -TC_MAX_OFFSET_S;
}

static int64_t local_time_of(const tc_rule_date *date, int64_t year)
{
    int64_t day;
    if (date->form == 'M') {
        enum {
            THURSDAY = 4
        }; /* 1970-01-01 */
        int64_t first = tc_civil_days((tc_date){year, date->month, 1});
        int64_t into = tc_floor_mod(date->day - (first + THURSDAY), 7) + (date->week - 1) * 7L;
        day = first + (into < tc_civil_month_days(year, date->month) ? into : into - 7);
    } else if (date->form == 'J' && date->day >= 60) {
        day = tc_civil_days((tc_date){year, 3, 1}) + date->day - 60;
    } else {
        day = tc_civil_days((tc_date){year, 1, 1}) + date->day - (date->form == 'J');
    }
    return day * TC_S_PER_DAY + date->time_s;
}

int32_t tc_zone_rule_offset(const tc_zone_rule *rule, int64_t time_s, int64_t *until_s)
{
    int32_t offset = rule->standard_s;
    int64_t since = INT64_MIN;
    *until_s = INT64_MAX;
    if (!rule->has_daylight) {
        return offset;
    }
    int64_t this_year = tc_civil_date(tc_floor_div(time_s, TC_S_PER_DAY)).year;
    /* A time of up to 167 hours can move both of a year's changes into the year beside it. */
    for (int64_t year = this_year - 2; year <= this_year + 2; year++) {
        const int64_t changes[2] = {local_time_of(&rule->start, year) - rule->standard_s,
                                    local_time_of(&rule->end, year) - rule->daylight_s};
        for (size_t i = 0; i < 2; i++) {
            if (changes[i] > time_s) {
                *until_s = TC_MIN(*until_s, changes[i]);
            } else if (changes[i] >= since) {
                since = changes[i];
                offset = i == 0 ? rule->daylight_s : rule->standard_s;
            }
        }
    }
    return offset;
}
