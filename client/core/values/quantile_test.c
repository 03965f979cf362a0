#include "client/core/values/quantile.h"

#include "tests/support/check.h"

#include <stdlib.h>

enum {
    MOST_VALUES = 401
};

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void add_doubles(tc_value_set *set, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t bits = tc_value_double(values[i]).as.i;
        OK(tc_value_set_add(set,
                            &(tc_points){&(int64_t){0}, &bits, &(uint8_t){TC_TYPE_DOUBLE}, 1, 0}));
    }
}

/* Every percentile, each from the values in their given order. */
static void check_against_sorting(const double *values, size_t count)
{
    double sorted[MOST_VALUES];
    memcpy(sorted, values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    for (size_t percent = 0; percent <= 100; percent++) {
        tc_value_set set = {0};
        add_doubles(&set, values, count);
        tc_quantile got = tc_quantile_exact(&set, (double)percent / 100);
        tc_value_set_free(&set);
        size_t rank = (count - 1) * percent / 100, rest = (count - 1) * percent % 100;
        double gap = rest > 0 ? sorted[rank + 1] - sorted[rank] : 0;
        double wanted = sorted[rank] + gap * (double)rest / 100;
        cr_assert(fabs(got.value - wanted) <= gap * 1e-9 && got.low == got.value &&
                      got.high == got.value,
                  "p%zu of %zu values is %.17g, not %.17g", percent, count, got.value, wanted);
    }
}

Test(quantile, agrees_with_sorting_however_many_values_repeat)
{
    const int64_t kinds[] = {1, 2, 7, 100000};
    uint64_t seed = 1;
    double values[MOST_VALUES];
    for (size_t kind = 0; kind < TC_COUNT(kinds); kind++) {
        for (size_t count = 1; count <= MOST_VALUES; count += count < 11 ? 1 : 30) {
            for (size_t i = 0; i < count; i++) {
                values[i] = (double)random_below(&seed, kinds[kind]) - (double)kinds[kind] / 4;
            }
            check_against_sorting(values, count);
        }
    }
}

Test(quantile, takes_sorted_and_reversed_input)
{
    double rising[MOST_VALUES], falling[MOST_VALUES];
    for (size_t i = 0; i < MOST_VALUES; i++) {
        rising[i] = falling[MOST_VALUES - 1 - i] = (double)i;
    }
    check_against_sorting(rising, MOST_VALUES);
    check_against_sorting(falling, MOST_VALUES);
}

/* Adds some values of one random form to the set, and to the array. */
static size_t add_random_part(uint64_t *seed, size_t most, tc_value_set *set, double *values)
{
    static int64_t digits[5000];
    static const double odd[] = {0.0,    -0.0,    0x1p-1074, -0x1p-1074,
                                 1e-300, 1.0 / 3, 0x1p63,    -0x1p63};
    size_t count = 1 + (size_t)random_below(seed, (int64_t)TC_MIN(most, TC_COUNT(digits)));
    int64_t spread = INT64_C(1) << random_below(seed, 20), form = random_below(seed, 8);
    int64_t level = form == 0 ? INT64_C(999999999999990) : random_below(seed, 2000) - 1000;
    tc_scaled part = {count, .digits = digits, .are_integers = form < 2,
                      .decimals = form < 2 ? 0 : (int)random_below(seed, form == 2 ? 19 : 3)};
    for (size_t i = 0; i < count; i++) {
        digits[i] = level + random_below(seed, spread) * (i % 997 == 500 ? 100000 : 1);
        values[i] =
            form == 7 ? ldexp(odd[random_below(seed, TC_COUNT(odd))], -(int)random_below(seed, 40))
                      : tc_value_to_double(tc_scaled_value(&part, digits[i]));
    }
    tc_value_set other = {0};
    if (form == 7) {
        add_doubles(&other, values, count);
    } else {
        OK(tc_value_set_add_scaled(&other, &part));
    }
    OK(tc_value_set_take(set, &other));
    return count;
}

Test(quantile, selects_among_batches_of_any_scale_and_doubles)
{
    static double values[12000];
    uint64_t seed = 2;
    for (int round = 0; round < 60; round++) {
        tc_value_set set = {0};
        size_t count = 0, most = round % 2 ? 300 : TC_COUNT(values);
        for (int parts = 0; parts <= round % 6 && count < most; parts++) {
            count += add_random_part(&seed, most - count, &set, values + count);
        }
        add_doubles(&set, (const double[]){NAN, INFINITY, -1e19}, 3);
        cr_assert_eq(set.count, count);
        qsort(values, count, sizeof *values, compare_doubles);
        for (size_t i = 0; i <= 40; i++) {
            size_t rank = (count - 1) * i / 40;
            double value, next;
            tc_value_set_select(&set, rank, &value, &next);
            cr_assert(value == values[rank] && next == values[TC_MIN(rank + 1, count - 1)],
                      "round %d, rank %zu", round, rank);
        }
        tc_value_set_free(&set);
    }
}

Test(quantile, is_undefined_without_values)
{
    tc_quantile exact = tc_quantile_exact(&(tc_value_set){0}, 0.5);
    tc_quantile approximate = tc_quantile_approximate(&(tc_aggregate){0}, 4, 0.5);
    cr_expect(isnan(exact.value) && isnan(exact.low) && isnan(exact.high));
    cr_expect(isnan(approximate.value) && isnan(approximate.low) && isnan(approximate.high));
}

Test(quantile, takes_any_count)
{
    tc_aggregate made_up = {.count = UINT64_MAX,
                            .bins = &(tc_bins){.bounds = {0, 8}},
                            .min = {TC_TYPE_INT, .as.i = 1},
                            .max = {TC_TYPE_INT, .as.i = 7}};
    cr_expect_eq(tc_quantile_approximate(&made_up, 4, 1).value, 7);
}
