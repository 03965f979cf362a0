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

/* Every percentile, each from the values in their given order. */
static void check_against_sorting(const double *values, size_t count)
{
    double sorted[MOST_VALUES], scratch[MOST_VALUES];
    memcpy(sorted, values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    for (size_t percent = 0; percent <= 100; percent++) {
        memcpy(scratch, values, count * sizeof *values);
        tc_quantile got = tc_quantile_exact(scratch, count, (double)percent / 100);
        size_t rank = (count - 1) * percent / 100, rest = (count - 1) * percent % 100;
        double gap = rest > 0 ? sorted[rank + 1] - sorted[rank] : 0;
        double wanted = sorted[rank] + gap * (double)rest / 100;
        cr_assert(fabs(got.value - wanted) <= gap * 1e-9 && got.low == got.value &&
                      got.high == got.value,
                  "p%zu of %zu values is %.17g, not %.17g", percent, count, got.value, wanted);
    }
    qsort(scratch, count, sizeof *scratch, compare_doubles);
    cr_assert_arr_eq(scratch, sorted, count * sizeof *sorted);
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

Test(quantile, is_undefined_without_values)
{
    tc_quantile exact = tc_quantile_exact(NULL, 0, 0.5);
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
