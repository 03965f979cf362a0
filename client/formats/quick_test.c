#include "client/formats/quick.h"

#include "client/formats/cell.h"
#include "tests/support/check.h"

#include <stdio.h>

enum {
    ROUNDS = 200000,
    TEXT_BYTES = 80
};

static size_t put_digits(char *text, size_t len, int64_t count, uint64_t *seed)
{
    for (; count > 0; count--) {
        text[len++] = (char)('0' + random_below(seed, 10));
    }
    text[len] = '\0';
    return len;
}

static void sometimes_damage(char *text, size_t len, uint64_t *seed)
{
    static const char others[] = "0123456789-+.,:/ eTZ\xb5";
    if (len > 0 && random_below(seed, 4) == 0) {
        text[random_below(seed, (int64_t)len)] = others[random_below(seed, sizeof others - 1)];
    }
}

Test(quick, numbers_match_the_general_reader_and_strtod)
{
    uint64_t seed = 1;
    size_t taken = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        char text[TEXT_BYTES] = "-";
        size_t len = put_digits(text, round % 2, random_below(&seed, 12), &seed);
        if (round % 3 > 0) {
            text[len++] = '.';
        }
        len = put_digits(text, len, random_below(&seed, 12), &seed);
        sometimes_damage(text, len, &seed);
        tc_value got, wanted;
        const uint8_t *start = (const uint8_t *)text,
                      *end = tc_quick_number(start, start + len, '.', &got);
        if (end == NULL) {
            continue;
        }
        taken++;
        text[end - start] = '\0';
        if (!tc_number_parse(tc_bytes_text(text), '.', &wanted) || got.type != wanted.type ||
            got.as.i != wanted.as.i ||
            tc_value_double(tc_value_to_double(got)).as.i !=
                tc_value_double(strtod(text, NULL)).as.i) {
            cr_assert_fail("%s", text);
        }
    }
    cr_expect_gt(taken, ROUNDS / 2);
}

Test(quick, unix_times_match_the_general_reader)
{
    static const int64_t units_ns[] = {1, 1000, 1000000, 1000000000};
    uint64_t seed = 2;
    size_t taken = 0;
    int64_t got, wanted;
    for (size_t round = 0; round < ROUNDS; round++) {
        char text[TEXT_BYTES];
        sometimes_damage(text, put_digits(text, 0, random_below(&seed, 22), &seed), &seed);
        if (tc_quick_unix_time(tc_bytes_text(text), units_ns[round % 4], &got)) {
            taken++;
            if (!tc_cell_unix_time(tc_bytes_text(text), units_ns[round % 4], &wanted) ||
                got != wanted) {
                cr_assert_fail("%s", text);
            }
        }
    }
    cr_expect_gt(taken, ROUNDS / 4);
    cr_expect(tc_quick_unix_time(tc_bytes_text("9223372036854775806"), 1, &got));
    cr_expect_not(tc_quick_unix_time(tc_bytes_text("9223372036854775807"), 1, &got));
}

static bool same_time(const tc_wall_time *a, const tc_wall_time *b)
{
    return a->local_s == b->local_s && a->fraction_ns == b->fraction_ns &&
           a->has_offset == b->has_offset && a->offset_s == b->offset_s;
}

Test(quick, times_of_a_known_day_match_the_general_reader)
{
    static const char *const dates[] = {"2024-02-29T", "1969-12-31 ", "2023-02-29T", "2024-3-1   ",
                                        "2024-03-1, ", "01-02-2024 ", "1-10-24,   ", "2024-03-1 1"};
    static const char *const offsets[] = {"",     "Z",   "+02:00", " -0330",
                                          " UTC", " PM", "am",     " GMT+1"};
    uint64_t seed = 3;
    size_t taken = 0;
    tc_quick_day day = {0};
    for (size_t round = 0; round < ROUNDS; round++) {
        char text[TEXT_BYTES], fraction[TEXT_BYTES] = "";
        if (random_below(&seed, 2) == 0) {
            fraction[0] = round % 2 ? '.' : ',';
            put_digits(fraction, 1, random_below(&seed, 12), &seed);
        }
        int hour = (int)random_below(&seed, 25), minute = (int)random_below(&seed, 61),
            second = (int)random_below(&seed, 62);
        int len = snprintf(text, sizeof text, "%s%02d:%02d:%02d%.13s%s",
                           dates[round / 50 % TC_COUNT(dates)], hour, minute, second, fraction,
                           offsets[round / 430 % TC_COUNT(offsets)]);
        sometimes_damage(text, (size_t)len, &seed);
        tc_wall_time got;
        tc_cell_time wanted;
        bool valid = tc_cell_date(tc_bytes_text(text), TC_ORDER_UNKNOWN, &wanted);
        if (tc_quick_day_read(&day, tc_bytes_text(text), &got)) {
            taken++;
            if (!valid || wanted.needs_order || !same_time(&got, &wanted.wall)) {
                cr_assert_fail("%s", text);
            }
        } else if (valid) {
            tc_quick_day_learn(&day, tc_bytes_text(text), &wanted.wall);
        }
    }
    cr_expect_gt(taken, ROUNDS / 20);
}
