#include "base/number.h"

#include "base/splitmix.h"
#include "tests/support/check.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_fixed(double value, tc_i128 wanted)
{
    tc_i128 fixed, negated;
    return tc_number_to_fixed(tc_value_double(value), &fixed) && fixed == wanted &&
           tc_number_to_fixed(tc_value_double(-value), &negated) && negated == -wanted;
}

Test(number, a_short_decimal_counts_as_that_decimal)
{
    uint64_t seed = 4;
    for (int i = 0; i < 15000; i++) {
        int64_t digits = random_below(&seed, INT64_C(1000000000000000)) >> random_below(&seed, 50);
        int exponent = (int)random_below(&seed, 22) - 18;
        char text[64];
        snprintf(text, sizeof text, "%" PRId64 "e%d", digits, exponent);
        tc_i128 wanted = digits;
        for (int place = -18; place < exponent; place++) {
            wanted *= 10;
        }
        cr_assert(is_fixed(strtod(text, NULL), wanted), "%s", text);
    }
}

Test(number, any_other_double_is_rounded_as_printf_rounds_it)
{
    uint64_t seed = 5;
    for (int i = 0; i < 15000; i++) {
        double value =
            ldexp((double)(tc_splitmix(&seed) >> 11), (int)random_below(&seed, 130) - 120);
        char text[64];
        snprintf(text, sizeof text, "%.15g", value);
        if (strtod(text, NULL) != value) {
            snprintf(text, sizeof text, "%.18f", value);
            tc_i128 wanted = 0;
            for (const char *at = text; *at != '\0'; at++) {
                wanted = *at == '.' ? wanted : wanted * 10 + (*at - '0');
            }
            cr_assert(is_fixed(value, wanted), "%a", value);
        }
    }
}

Test(number, ties_go_to_even)
{
    cr_expect(is_fixed(0x1p-19, 1907348632812)); /* ...812.5 */
    cr_expect(is_fixed(0x3p-19, 5722045898438)); /* ...437.5 */
}

Test(number, fixed_point_ends_at_two_to_the_63)
{
    cr_expect(is_fixed(1e15 + 0.5, (tc_i128)10000000000000005 * (TC_FIXED_ONE / 10)));
    cr_expect(is_fixed(9.22337203685477e18, (tc_i128)9223372036854770000 * TC_FIXED_ONE));
    cr_expect(is_fixed(0x1p63, ((tc_i128)1 << 63) * TC_FIXED_ONE));
    cr_expect(is_fixed(0x1p-1074, 0));
    const double beyond[] = {0x1.0000000000001p63, -1e300, INFINITY, -INFINITY, NAN};
    tc_i128 fixed;
    for (size_t i = 0; i < TC_COUNT(beyond); i++) {
        cr_expect_not(tc_number_to_fixed(tc_value_double(beyond[i]), &fixed));
    }
    cr_expect(tc_number_to_fixed(tc_value_int(INT64_MIN), &fixed) &&
              fixed == (tc_i128)INT64_MIN * TC_FIXED_ONE);
}

Test(number, text_reads_back_bit_for_bit)
{
    uint64_t seed = 6;
    for (int i = 0; i < 20000; i++) {
        int64_t bits = (int64_t)tc_splitmix(&seed);
        tc_value value = i % 3 == 0
                             ? tc_value_double((double)(bits >> (i % 64)) / 1000)
                             : tc_value_from_bits(i % 3 == 1 ? TC_TYPE_INT : TC_TYPE_DOUBLE, bits),
                 read;
        if (isfinite(tc_value_to_double(value))) {
            char text[TC_TEXT_BYTES];
            size_t len = tc_value_format(value, text);
            cr_assert(tc_number_parse(tc_bytes_at(text, len), '.', &read), "%s", text);
            cr_assert(read.type == value.type && read.as.i == value.as.i, "%s", text);
            cr_assert_eq(strtod(text, NULL), tc_value_to_double(value), "%s", text);
        }
    }
}

Test(number, reads_only_whole_numbers_and_keeps_their_type)
{
    static const char *const good[][2] = {{"-0", "-0.0"},
                                          {"+7", "7"},
                                          {"1e3", "1000.0"},
                                          {",5", "0.5"},
                                          {"-9223372036854775808", "-9223372036854775808"},
                                          {"9223372036854775808", "9.223372036854776e+18"}};
    static const char *const bad[] = {"",      "-",   ",",    "1e",    "1e+",
                                      "1,2,3", "1.5", "0x10", "1e999", "1 "};
    tc_value value;
    char text[TC_TEXT_BYTES];
    for (size_t i = 0; i < TC_COUNT(good); i++) {
        cr_assert(tc_number_parse(tc_bytes_text(good[i][0]), ',', &value));
        tc_value_format(value, text);
        cr_expect_str_eq(text, good[i][1]);
    }
    for (size_t i = 0; i < TC_COUNT(bad); i++) {
        cr_expect_not(tc_number_parse(tc_bytes_text(bad[i]), ',', &value), "%s", bad[i]);
    }
}

Test(number, integers_compare_exactly_with_doubles)
{
    cr_expect_gt(tc_number_compare(tc_value_int((INT64_C(1) << 53) + 1), tc_value_double(0x1p53)),
                 0);
    cr_expect_gt(tc_number_compare(tc_value_double(0x1p63), tc_value_int(INT64_MAX)), 0);
    cr_expect_eq(tc_number_compare(tc_value_int(INT64_MIN), tc_value_double(-0x1p63)), 0);
}

Test(number, prints_the_digits_that_the_c_library_does)
{
    uint64_t seed = 11;
    for (int i = 0; i < 200000; i++) {
        double value = ldexp((double)(tc_splitmix(&seed) >> 11), -66 + i % 63);
        char text[TC_TEXT_BYTES], expected[TC_TEXT_BYTES];
        for (int digits = 15; digits <= 17; digits++) {
            snprintf(expected, sizeof expected, "%.*g", digits, value);
            if (strtod(expected, NULL) == value) {
                break;
            }
        }
        tc_value_format_plain(tc_value_double(value), text);
        cr_assert(strchr(expected, 'e') != NULL || strcmp(text, expected) == 0, "%s for %s", text,
                  expected);
    }
}
