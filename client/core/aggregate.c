#include "client/core/aggregate.h"

/* A fall below 90% is a reset of the counter. Values are below 2^123, so neither side overflows. */
#define COUNTER_STEP(from, to) ((to) < (from) && 10 * (to) < 9 * (from) ? (to) : (to) - (from))

static tc_i128 fixed_of(tc_value value)
{
    tc_i128 fixed;
    return tc_number_to_fixed(value, &fixed) ? fixed : 0;
}

static uint64_t elapsed(int64_t from_ns, int64_t to_ns)
{
    return (uint64_t)to_ns - (uint64_t)from_ns;
}

static void merge_summary(tc_aggregate *into, const tc_aggregate *later, uint32_t parts)
{
    if (!into->present) {
        into->min = later->min;
        into->max = later->max;
        into->first = later->first;
        into->first_ns = later->first_ns;
    } else if (parts & (TC_PART_INTEGRAL | TC_PART_INCREASE)) {
        tc_i128 from = fixed_of(into->last), to = fixed_of(later->first);
        into->integral = tc_wide_add(
            into->integral, tc_wide_product(elapsed(into->last_ns, later->first_ns), from));
        into->increase = tc_wide_add(into->increase, tc_wide_from(COUNTER_STEP(from, to)));
    }
    into->integral = tc_wide_add(into->integral, later->integral);
    into->increase = tc_wide_add(into->increase, later->increase);
    into->min = tc_number_compare(later->min, into->min) < 0 ? later->min : into->min;
    into->max = tc_number_compare(later->max, into->max) > 0 ? later->max : into->max;
    into->last = later->last;
    into->last_ns = later->last_ns;
    into->present = true;
}

void tc_aggregate_merge(tc_aggregate *aggregate, const tc_aggregate *later, uint32_t parts)
{
    aggregate->count += later->count;
    aggregate->left_out += later->left_out;
    aggregate->sum = tc_wide_add(aggregate->sum, later->sum);
    aggregate->squares = tc_wide_add(aggregate->squares, later->squares);
    if (later->present) {
        merge_summary(aggregate, later, parts);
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

/* Aggregates the longest stretch from `first` of numbers with at most 15 digits at these decimals,
 * in 128 bits. That is nearly all real data. Returns its end. */
static size_t take_decimals(const tc_points *points, size_t first, int decimals,
                            tc_aggregate *stretch)
{
    int64_t digits;
    if (!digits_of(points, first, decimals, &digits)) {
        return first;
    }
    int64_t low = digits, high = digits, before = digits;
    tc_i128 sum = digits, squares = (tc_i128)digits * digits, integral = 0, increase = 0;
    size_t low_at = first, high_at = first, at = first + 1;
    size_t end = TC_MIN(points->count, first + TC_MAX_WINDOW_POINTS);
    for (; at < end && digits_of(points, at, decimals, &digits); at++) {
        sum += digits;
        squares += (tc_i128)digits * digits;
        integral += (tc_i128)before * elapsed(points->times[at - 1], points->times[at]);
        increase += COUNTER_STEP(before, digits);
        low_at = digits < low ? at : low_at;
        low = TC_MIN(low, digits);
        high_at = digits > high ? at : high_at;
        high = TC_MAX(high, digits);
        before = digits;
    }
    tc_i128 unit = (int64_t)tc_powers_of_ten[TC_FIXED_DECIMALS - decimals];
    *stretch = (tc_aggregate){.sum = tc_wide_product(unit, sum),
                              .squares = tc_wide_product(unit * unit, squares),
                              .min = tc_points_value(points, low_at),
                              .max = tc_points_value(points, high_at),
                              .integral = tc_wide_product(unit, integral),
                              .increase = tc_wide_product(unit, increase)};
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
            uint64_t held_ns = elapsed(points->times[at - 1], points->times[at]);
            stretch->integral = tc_wide_add(stretch->integral, tc_wide_product(held_ns, before));
            stretch->increase =
                tc_wide_add(stretch->increase, tc_wide_from(COUNTER_STEP(before, fixed)));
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

void tc_aggregate_add(tc_aggregate *aggregate, const tc_points *later, uint32_t parts)
{
    int decimals = 0;
    for (size_t at = 0; at < later->count;) {
        tc_aggregate stretch;
        size_t end = take_decimals(later, at, decimals, &stretch);
        if (end == at) {
            tc_value value = tc_points_value(later, at);
            int needed = value.type == TC_TYPE_DOUBLE ? tc_number_decimals(value.as.d) : 0;
            decimals = needed >= 0 ? needed : decimals;
            end = take_decimals(later, at, decimals, &stretch);
        }
        at = end > at ? end : take_any(later, at, &stretch);
        tc_aggregate_merge(aggregate, &stretch, parts);
    }
}
