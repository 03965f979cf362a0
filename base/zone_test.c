#include "base/zone.h"

#include "base/file.h"
#include "base/grid.h"
#include "base/zone_rule.h"
#include "tests/support/check.h"

#include <stdlib.h>
#include <time.h>

static const char *const awkward[] = {
    "Australia/Lord_Howe", "Pacific/Apia",     "America/Sao_Paulo", "Europe/Dublin",
    "Africa/Casablanca",   "America/New_York", "Asia/Kathmandu",    "Antarctica/Troll",
    "America/Nuuk",        "Asia/Gaza",        "America/Santiago",  "Pacific/Chatham",
    "America/St_Johns"};

static long libc_offset(time_t time_s)
{
    struct tm parts;
    return localtime_r(&time_s, &parts)->tm_gmtoff;
}

/* From 1843 to 2255, and on both sides of each change. */
static void check_against_libc(const tc_zone *zone)
{
    const int64_t step_s = 13 * 86400 + 3607;
    cr_assert_eq(setenv("TZ", tc_zone_name(zone), 1), 0);
    tzset();
    for (int64_t time_s = -4000000000; time_s < 9000000000; time_s += step_s) {
        int64_t low = time_s, high = time_s + step_s;
        long before = libc_offset(low);
        while (high - low > 1 && libc_offset(high) != before) {
            int64_t middle = low + (high - low) / 2;
            *(libc_offset(middle) == before ? &low : &high) = middle;
        }
        cr_assert(tc_zone_offset(zone, low) == before &&
                      tc_zone_offset(zone, high) == libc_offset(high),
                  "%s at %lld", tc_zone_name(zone), (long long)low);
        tc_instants instants = tc_zone_resolve(zone, low + before);
        cr_assert(instants.count > 0 && (instants.earlier_s == low || instants.later_s == low));
    }
}

Test(zone, offsets_agree_with_libc_before_and_after_encoding)
{
    for (size_t i = 0; i < TC_COUNT(awkward); i++) {
        tc_zone *zone, *decoded;
        tc_buf encoded = {0};
        OK(tc_zone_load(awkward[i], &zone));
        check_against_libc(zone);
        tc_zone_encode(zone, &encoded);
        tc_cursor in = tc_cursor_over(tc_buf_view(&encoded));
        OK(tc_zone_decode(&in, &decoded));
        cr_assert(tc_cursor_done(&in));
        cr_assert_str_eq(tc_zone_name(decoded), awkward[i]);
        check_against_libc(decoded);
        tc_zone_free(zone);
        tc_zone_free(decoded);
        tc_buf_free(&encoded);
    }
}

Test(zone, finds_gaps_and_repeated_hours)
{
    tc_zone *zone;
    OK(tc_zone_load("Europe/Amsterdam", &zone));
    tc_instants gap = tc_zone_resolve(zone, 1711852200); /* 2024-03-31 02:30 */
    cr_expect(gap.count == 0 && gap.earlier_s == 1711846800);
    tc_instants twice = tc_zone_resolve(zone, 1729996200); /* 2024-10-27 02:30 */
    cr_expect(twice.count == 2 && twice.earlier_s == 1729989000 && twice.later_s == 1729992600);
    tc_zone_free(zone);
}

Test(zone, starts_a_day_when_clocks_jump_into_it_even_if_they_go_back)
{
    /* 42 s ahead from -35 s, and 49 s behind from 2 s. */
    static const uint8_t encoded[] = {0, 0, 0, 2, 69, 84, 74, 97};
    tc_cursor in = tc_cursor_over(TC_BYTES_OF(encoded));
    tc_zone *zone;
    OK(tc_zone_decode(&in, &zone));
    tc_grid days = {.period = {TC_UNIT_DAYS, 1}, .zone = zone};
    cr_expect_eq(tc_grid_cell(&days, 0), 0);
    cr_expect_eq(tc_grid_start(&days, 0), INT64_C(-35000000000));
    tc_zone_free(zone);
}

Test(zone, follows_rules_whose_changes_fall_in_another_year)
{
    const int64_t new_year_s = 1609459200, day_s = 86400; /* 2021 */
    tc_zone_rule rule;
    int64_t until_s;
    /* Standard time from 5 to 6 January of the year after. */
    cr_assert(tc_zone_rule_parse(tc_bytes_text("AAA0BBB,J365/144,J365/121"), &rule));
    cr_expect_eq(tc_zone_rule_offset(&rule, new_year_s, &until_s), 3600);
    cr_expect_eq(until_s, new_year_s + 4 * day_s);
    /* Daylight time from 26 to 27 December of the year before. */
    cr_assert(tc_zone_rule_parse(tc_bytes_text("AAA0BBB,J1/-144,J1/-119"), &rule));
    cr_expect_eq(tc_zone_rule_offset(&rule, new_year_s - day_s, &until_s), 0);
    cr_expect_eq(until_s, new_year_s + (365 - 6) * day_s);
}

Test(zone, damaged_files_are_refused_or_give_bounded_offsets)
{
    tc_buf file = {0};
    tc_zone *zone;
    OK(tc_file_read("/usr/share/zoneinfo/Australia/Lord_Howe", 1 << 20, &file));
    for (size_t len = 0; len < file.len; len++) {
        EXPECT_STATUS(TC_ERR_INVALID, tc_zone_from_tzif("cut", tc_bytes_at(file.data, len), &zone));
        cr_assert_null(zone);
    }
    for (size_t bit = 0; bit < file.len * 8; bit++) {
        file.data[bit / 8] ^= 1U << bit % 8;
        tc_status status = tc_zone_from_tzif("altered", tc_buf_view(&file), &zone);
        cr_assert(status == TC_OK || status == TC_ERR_INVALID);
        for (int64_t time_s = -9000000000; zone != NULL && time_s <= 9000000000;
             time_s += 2000000000) {
            cr_assert_lt(llabs(tc_zone_resolve(zone, time_s).earlier_s - time_s), 26 * 3600);
        }
        tc_zone_free(zone);
        file.data[bit / 8] ^= 1U << bit % 8;
    }
    tc_buf_free(&file);
}

Test(zone, refuses_what_is_not_a_zone_name)
{
    static const char *const names[] = {"", "Europe", "Mars/Olympus", "Europe/../UTC", "+24:00"};
    for (size_t i = 0; i < TC_COUNT(names); i++) {
        tc_zone *zone;
        EXPECT_STATUS(TC_ERR_INVALID, tc_zone_load(names[i], &zone));
    }
}
