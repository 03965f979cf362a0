#include "client/core/values/kernels.h"

#include "tests/support/check.h"

enum {
    MOST = TC_KERNEL_MAX_TOTALS,
    ROUNDS = 3000
};

static int64_t numbers[MOST], values[MOST], digits[MOST];

static const tc_kernel_set *set_for(int round)
{
    return round % 2 == 1 && tc_kernels_native() != NULL ? tc_kernels_native()
                                                         : tc_kernels_portable();
}

/* Around a random level, within a random spread, and below 10^15. */
static size_t draw_numbers(uint64_t *seed)
{
    size_t count = 1 + (size_t)random_below(seed, random_below(seed, 2) ? 20 : MOST);
    int64_t spread = INT64_C(1) << random_below(seed, 29), reach = INT64_C(1)
                                                                   << random_below(seed, 50);
    int64_t level = random_below(seed, 2 * reach) - reach;
    for (size_t i = 0; i < count; i++) {
        numbers[i] = level + random_below(seed, spread);
    }
    return count;
}

Test(kernels, scale_and_unscale_agree_with_one_number_at_a_time)
{
    const double odd[] = {-0.0,  NAN,       INFINITY, 1e15,           -1e15,
                          1e300, 0x1p-1074, 1.0 / 3,  999999999999999};
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        size_t count = draw_numbers(&seed);
        int decimals = (int)random_below(&seed, TC_FIXED_DECIMALS + 1);
        for (size_t i = 0; i < count; i++) {
            values[i] = tc_value_double(tc_number_unscale(numbers[i], decimals)).as.i;
        }
        cr_assert(set_for(round)->unscale(numbers, count, decimals, digits) &&
                  memcmp(digits, values, count * sizeof *values) == 0);
        if (count > 0 && random_below(&seed, 2)) {
            values[random_below(&seed, (int64_t)count)] =
                tc_value_double(odd[random_below(&seed, TC_COUNT(odd))]).as.i;
        }
        bool exact = true;
        for (size_t i = 0; i < count; i++) {
            exact = exact &&
                    tc_number_scale(tc_value_from_bits(TC_TYPE_DOUBLE, values[i]).as.d, decimals,
                                    &numbers[i]) &&
                    tc_value_double(tc_number_unscale(numbers[i], decimals)).as.i == values[i];
        }
        cr_assert_eq(set_for(round)->scale(values, count, decimals, digits), exact, "round %d",
                     round);
        cr_assert(!exact || memcmp(digits, numbers, count * sizeof *digits) == 0);
        int64_t large[] = {1, round % 4 < 2 ? INT64_C(1) << 50 : INT64_MIN};
        cr_assert(!set_for(round)->unscale(large, 2, decimals, digits));
    }
}

Test(kernels, totals_agree_with_wide_sums)
{
    uint64_t seed = 2;
    int taken = 0;
    for (int round = 0; round < ROUNDS; round++) {
        size_t count = draw_numbers(&seed);
        tc_i128 sum = 0, squares = 0, reset_sum = 0;
        int64_t low = 0, high = 0, least, most;
        for (size_t i = 1; i < count; i++) {
            int64_t offset = numbers[i] - numbers[0];
            sum += offset;
            squares += (tc_i128)offset * offset;
            low = TC_MIN(low, offset);
            high = TC_MAX(high, offset);
            reset_sum += numbers[i] < numbers[i - 1] && 10 * numbers[i] < 9 * numbers[i - 1]
                             ? numbers[i - 1]
                             : 0;
        }
        set_for(round)->bounds(numbers, count, &least, &most);
        cr_assert(least == numbers[0] + low && most == numbers[0] + high);
        int64_t all;
        bool is_small = least >= -(INT64_C(1) << 49) && most < INT64_C(1) << 49;
        cr_assert_eq(set_for(round)->add_up(numbers, count, &all), is_small);
        cr_assert_eq(all, sum + (tc_i128)numbers[0] * (int64_t)count);
        tc_totals got;
        bool fits = set_for(round)->total(numbers, count, &got);
        cr_assert_eq(fits, low >= -(1 << 26) && high < 1 << 26);
        cr_assert(!fits || (got.sum == sum && got.squares == squares && got.low == low &&
                            got.high == high && got.reset_sum == reset_sum));
        taken += fits;
    }
    cr_assert(taken > ROUNDS / 2 && taken < ROUNDS);
}

Test(kernels, one_number_out_of_line_is_noticed_anywhere)
{
    for (int round = 0; round < 2; round++) {
        for (size_t count = 2; count < 40; count++) {
            for (size_t i = 0; i < count; i++) {
                numbers[i] = INT64_MIN + (int64_t)i * 7;
            }
            cr_assert(set_for(round)->is_progression(numbers, count, 7) &&
                      set_for(round)->is_rising(numbers, count));
            for (size_t i = 1; i < count; i++) {
                numbers[i] -= 7;
                cr_assert(!set_for(round)->is_progression(numbers, count, 7) &&
                          !set_for(round)->is_rising(numbers, count));
                numbers[i] += 7;
            }
        }
    }
}

Test(kernels, bounds_hold_however_far_apart_the_numbers_are)
{
    static const int64_t edges[] = {INT64_MIN, INT64_MIN + 1, INT32_MIN, -1,       0,
                                    INT32_MAX, 1LL << 31,     1LL << 32, INT64_MAX};
    for (size_t i = 0; i < 2 * TC_COUNT(edges) * TC_COUNT(edges); i++) {
        int64_t pair[] = {edges[i / 2 % TC_COUNT(edges)], edges[i / 2 / TC_COUNT(edges)]}, low,
                high;
        set_for((int)i)->bounds(pair, 2, &low, &high);
        cr_assert(low == TC_MIN(pair[0], pair[1]) && high == TC_MAX(pair[0], pair[1]));
    }
}

Test(kernels, a_split_agrees_with_one_offset_at_a_time)
{
    uint64_t seed = 3;
    for (int round = 0; round < ROUNDS; round++) {
        size_t count = 2 + (size_t)random_below(&seed, round % 4 < 2 ? 40 : MOST - 1);
        int64_t least = (int64_t)tc_splitmix(&seed) / 2,
                span = 1 + (UINT16_MAX - 1) / (1 + round % 7);
        int64_t threshold = round % 5 == 0 ? span - 1 : random_below(&seed, span);
        tc_offset_split wanted = {0, 0, UINT16_MAX};
        for (size_t i = 0; i < count; i++) {
            int64_t offset = i < 2 ? (int64_t)i * span : random_below(&seed, span + 1);
            numbers[i] = least + offset;
            wanted.at_most += offset <= threshold;
            wanted.below =
                offset <= threshold ? (uint16_t)TC_MAX(wanted.below, offset) : wanted.below;
            wanted.above =
                offset > threshold ? (uint16_t)TC_MIN(wanted.above, offset) : wanted.above;
        }
        uint16_t offsets[MOST];
        set_for(round)->narrow(numbers, count, least, offsets);
        tc_offset_split got = set_for(round)->split(offsets, count, (uint16_t)threshold);
        cr_assert(got.at_most == wanted.at_most && got.below == wanted.below &&
                      got.above == wanted.above,
                  "round %d", round);
    }
}
