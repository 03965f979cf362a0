/* aggregate_add: makes an aggregate of points, a block at a time where they are decimals. */
#include "client/core/values/aggregate.h"
#include "client/core/values/kernels.h"

#include <stdlib.h>

static uint32_t bin_of(tc_bounds bounds, uint32_t bin_count, double value)
{
    double guess = (value - bounds.low) / (bounds.high - bounds.low) * bin_count + 1;
    uint32_t bin = (uint32_t)fmin(fmax(guess, 0), bin_count + 1);
    /* The edges decide, whatever the division rounded to. */
    while (value < tc_bins_edge(bounds, bin_count, bin)) {
        bin--;
    }
    while (value >= tc_bins_edge(bounds, bin_count, bin + 1)) {
        bin++;
    }
    return bin;
}

static void add_optional_parts(tc_aggregate *aggregate, const tc_points *points, uint32_t parts)
{
    for (size_t at = 0; at < points->count; at++) {
        tc_value value = tc_points_value(points, at);
        tc_i128 fixed, time_ns = points->times[at];
        if (!tc_number_to_fixed(value, &fixed)) {
            continue;
        }
        if (parts & TC_PART_REGRESSION) {
            aggregate->times = tc_wide_add(aggregate->times, tc_wide_from(time_ns));
            aggregate->time_squares =
                tc_wide_add(aggregate->time_squares, tc_wide_from(time_ns * time_ns));
            aggregate->products = tc_wide_add(aggregate->products, tc_wide_product(time_ns, fixed));
        }
        if (parts & TC_PART_HISTOGRAM) {
            aggregate->bins->counts[bin_of(aggregate->bins->bounds, TC_BIN_COUNT(parts),
                                           tc_value_to_double(value))]++;
        }
    }
}

static inline bool digits_of(const tc_points *points, size_t at, int decimals, int64_t *digits)
{
    tc_value value = tc_points_value(points, at);
    if (value.type == TC_TYPE_DOUBLE) {
        return tc_number_is_decimal(value.as.d, decimals, digits);
    }
    return tc_number_scale((double)value.as.i, decimals, digits);
}

static void set_ends(const tc_points *points, size_t first, size_t end, tc_aggregate *stretch)
{
    stretch->present = true;
    stretch->count = end - first;
    stretch->first = tc_points_value(points, first);
    stretch->first_ns = points->times[first];
    stretch->last = tc_points_value(points, end - 1);
    stretch->last_ns = points->times[end - 1];
}

/* Totals in units of 10^-decimals. With at most 15 digits a number, they fit in 128 bits. */
typedef struct {
    tc_i128 sum, squares, integral, increase;
} scaled_totals;

static void set_totals(const scaled_totals *totals, int decimals, tc_aggregate *stretch)
{
    tc_i128 unit = (int64_t)tc_powers_of_ten[TC_FIXED_DECIMALS - decimals];
    stretch->sum = tc_wide_product(unit, totals->sum);
    stretch->squares = tc_wide_product(unit * unit, totals->squares);
    stretch->integral = tc_wide_product(unit, totals->integral);
    stretch->increase = tc_wide_product(unit, totals->increase);
}

static tc_i128 integral_of(const tc_scaled *points, tc_i128 sum)
{
    const int64_t *times = points->times, *digits = points->digits;
    size_t count = points->count;
    uint64_t step =
        count > 1 ? tc_elapsed_ns(tc_scaled_time(points, 0), tc_scaled_time(points, 1)) : 0;
    if (times == NULL || tc_kernels()->is_progression(times, count, (int64_t)step)) {
        return (sum - digits[count - 1]) * step;
    }
    tc_i128 integral = 0;
    for (size_t i = 1; i < count; i++) {
        integral += (tc_i128)digits[i - 1] * tc_elapsed_ns(times[i - 1], times[i]);
    }
    return integral;
}

/* Aggregates up to TC_KERNEL_MAX_TOTALS points at once if they have at most 15 digits, and lie near
 * one another. That is nearly all real data. */
static bool take_scaled(const tc_scaled *points, tc_aggregate *stretch)
{
    const int64_t *digits = points->digits;
    size_t count = points->count;
    tc_totals offsets;
    if (!tc_scaled_is_exact(digits[0]) || !tc_kernels()->total(digits, count, &offsets) ||
        !tc_scaled_is_exact(digits[0] + offsets.low) ||
        !tc_scaled_is_exact(digits[0] + offsets.high)) {
        return false;
    }
    tc_i128 base = digits[0], sum = base * count + offsets.sum;
    scaled_totals totals = {sum, base * (sum + offsets.sum) + offsets.squares,
                            integral_of(points, sum), digits[count - 1] - base + offsets.reset_sum};
    *stretch = (tc_aggregate){.count = count,
                              .present = true,
                              .min = tc_scaled_value(points, digits[0] + offsets.low),
                              .max = tc_scaled_value(points, digits[0] + offsets.high),
                              .first = tc_scaled_value(points, digits[0]),
                              .last = tc_scaled_value(points, digits[count - 1]),
                              .first_ns = tc_scaled_time(points, 0),
                              .last_ns = tc_scaled_time(points, count - 1)};
    set_totals(&totals, points->decimals, stretch);
    return true;
}

/* The same for points [first, end), if they have one type and these decimals. */
static bool take_block(const tc_points *points, size_t first, size_t end, int decimals,
                       tc_aggregate *stretch)
{
    int64_t digits[TC_KERNEL_MAX_TOTALS];
    tc_scaled block = {end - first, points->times + first, .digits = points->values + first,
                       .are_integers = tc_points_are(points, first, end, TC_TYPE_INT)};
    if (!block.are_integers) {
        if (!tc_points_are(points, first, end, TC_TYPE_DOUBLE) ||
            !tc_kernels()->scale(block.digits, block.count, decimals, digits)) {
            return false;
        }
        block.digits = digits;
        block.decimals = decimals;
    }
    return take_scaled(&block, stretch);
}

/* Aggregates the longest stretch from `first` of numbers with at most 15 digits at these decimals,
 * up to `end`. Returns where it stops. */
static size_t take_decimals(const tc_points *points, size_t first, size_t end, int decimals,
                            tc_aggregate *stretch)
{
    int64_t digits;
    if (!digits_of(points, first, decimals, &digits)) {
        return first;
    }
    int64_t low = digits, high = digits, before = digits;
    scaled_totals totals = {digits, .squares = (tc_i128)digits * digits};
    size_t low_at = first, high_at = first, at = first + 1;
    for (; at < end && digits_of(points, at, decimals, &digits); at++) {
        totals.sum += digits;
        totals.squares += (tc_i128)digits * digits;
        totals.integral +=
            (tc_i128)before * tc_elapsed_ns(points->times[at - 1], points->times[at]);
        totals.increase += TC_COUNTER_STEP(before, digits);
        low_at = digits < low ? at : low_at;
        low = TC_MIN(low, digits);
        high_at = digits > high ? at : high_at;
        high = TC_MAX(high, digits);
        before = digits;
    }
    *stretch = (tc_aggregate){.min = tc_points_value(points, low_at),
                              .max = tc_points_value(points, high_at)};
    set_totals(&totals, decimals, stretch);
    set_ends(points, first, at, stretch);
    return at;
}

/* Aggregates up to this many points of any kind, before the quick way is tried again. */
enum {
    SLOW_STRETCH = 32
};

static size_t take_any(const tc_points *points, size_t first, tc_aggregate *stretch)
{
    *stretch = (tc_aggregate){.min = tc_points_value(points, first),
                              .max = tc_points_value(points, first)};
    tc_i128 fixed, before = 0;
    size_t at = first, end = TC_MIN(points->count, first + SLOW_STRETCH);
    for (; at < end && tc_number_to_fixed(tc_points_value(points, at), &fixed); at++) {
        tc_value value = tc_points_value(points, at);
        tc_i128 size = fixed < 0 ? -fixed : fixed;
        stretch->sum = tc_wide_add(stretch->sum, tc_wide_from(fixed));
        stretch->squares = tc_wide_add(stretch->squares, tc_wide_product(size, size));
        if (at > first) {
            uint64_t held_ns = tc_elapsed_ns(points->times[at - 1], points->times[at]);
            stretch->integral = tc_wide_add(stretch->integral, tc_wide_product(held_ns, before));
            stretch->increase =
                tc_wide_add(stretch->increase, tc_wide_from(TC_COUNTER_STEP(before, fixed)));
        }
        stretch->min = tc_number_compare(value, stretch->min) < 0 ? value : stretch->min;
        stretch->max = tc_number_compare(value, stretch->max) > 0 ? value : stretch->max;
        before = fixed;
    }
    if (at == first) {
        stretch->left_out = 1;
        return first + 1;
    }
    set_ends(points, first, at, stretch);
    return at;
}

/* The decimals that a point needs, if it has such a number, and otherwise `decimals`. */
static int decimals_at(const tc_points *points, size_t at, int decimals)
{
    tc_value value = tc_points_value(points, at);
    int needed = value.type == TC_TYPE_DOUBLE ? tc_number_decimals(value.as.d) : 0;
    return needed >= 0 ? needed : decimals;
}

static int guess_decimals(const tc_points *points)
{
    enum {
        SAMPLES = 8
    };
    int decimals = 0;
    int64_t digits;
    for (size_t at = 0; at < points->count; at += points->count / SAMPLES + 1) {
        if (!digits_of(points, at, decimals, &digits)) {
            int needed = decimals_at(points, at, decimals);
            decimals = TC_MAX(decimals, needed);
        }
    }
    return decimals;
}

void tc_aggregate_add(tc_aggregate *aggregate, const tc_points *later, uint32_t parts)
{
    if (parts & (TC_PART_REGRESSION | TC_PART_HISTOGRAM)) {
        add_optional_parts(aggregate, later, parts);
    }
    parts &= TC_USUAL_PARTS;
    int decimals = guess_decimals(later);
    for (size_t at = 0; parts != 0 && at < later->count;) {
        tc_aggregate stretch;
        size_t block_end = TC_MIN(later->count, at + TC_KERNEL_MAX_TOTALS);
        if (take_block(later, at, block_end, decimals, &stretch)) {
            tc_aggregate_merge(aggregate, &stretch, parts);
            at = block_end;
        }
        while (at < block_end) {
            size_t end = take_decimals(later, at, block_end, decimals, &stretch);
            if (end == at) {
                decimals = decimals_at(later, at, decimals);
                end = take_decimals(later, at, block_end, decimals, &stretch);
            }
            at = end > at ? end : take_any(later, at, &stretch);
            tc_aggregate_merge(aggregate, &stretch, parts);
        }
    }
}

/* A count, a sum and a mean need no more than this. */
static bool add_sum(tc_aggregate *aggregate, const tc_scaled *later, uint32_t parts)
{
    int64_t sum;
    if (!tc_kernels()->add_up(later->digits, later->count, &sum)) {
        return false;
    }
    int64_t unit = (int64_t)tc_powers_of_ten[TC_FIXED_DECIMALS - later->decimals];
    aggregate->count += parts & TC_PART_COUNT ? later->count : 0;
    if (parts & TC_PART_SUM) {
        aggregate->sum = tc_wide_add(aggregate->sum, tc_wide_from((tc_i128)unit * sum));
    }
    return true;
}

static void add_blocks(tc_aggregate *aggregate, const tc_scaled *later, uint32_t parts)
{
    for (size_t at = 0; at < later->count; at += TC_KERNEL_MAX_TOTALS) {
        tc_scaled block =
            tc_scaled_slice(later, at, TC_MIN(later->count, at + TC_KERNEL_MAX_TOTALS));
        tc_aggregate stretch;
        if ((parts & (TC_PART_REGRESSION | TC_PART_HISTOGRAM)) == 0 &&
            take_scaled(&block, &stretch)) {
            tc_aggregate_merge(aggregate, &stretch, parts);
            continue;
        }
        int64_t times[TC_KERNEL_MAX_TOTALS], values[TC_KERNEL_MAX_TOTALS];
        uint8_t types[TC_KERNEL_MAX_TOTALS];
        tc_points points = {times, values, types, 0, TC_KERNEL_MAX_TOTALS};
        tc_scaled_expand(&block, &points);
        tc_aggregate_add(aggregate, &points, parts);
    }
}

void tc_aggregate_add_scaled(tc_aggregate *aggregate, const tc_scaled *later, uint32_t parts)
{
    bool only_sums = (parts & ~(uint32_t)(TC_PART_COUNT | TC_PART_SUM | TC_PART_POINTS)) == 0;
    for (size_t at = 0; at < later->count; at += TC_KERNEL_MAX_SUMMED) {
        tc_scaled some =
            tc_scaled_slice(later, at, TC_MIN(later->count, at + TC_KERNEL_MAX_SUMMED));
        if (!only_sums || !add_sum(aggregate, &some, parts)) {
            add_blocks(aggregate, &some, parts);
        }
    }
}
