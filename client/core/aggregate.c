#include "client/core/aggregate.h"

#include "client/core/kernels.h"

#include <stdlib.h>

static tc_i128 fixed_of(tc_value value)
{
    tc_i128 fixed;
    return tc_number_to_fixed(value, &fixed) ? fixed : 0;
}

static uint64_t elapsed(int64_t from_ns, int64_t to_ns)
{
    return (uint64_t)to_ns - (uint64_t)from_ns;
}

/* Parts can arrive in separate passes, so each has its own sign of being unset: a value of no type.
 */
static void merge_summary(tc_aggregate *into, const tc_aggregate *later, uint32_t parts)
{
    bool joins =
        into->last.type != TC_TYPE_NONE && (parts & (TC_PART_INTEGRAL | TC_PART_INCREASE)) != 0;
    tc_i128 from = joins ? fixed_of(into->last) : 0, to = joins ? fixed_of(later->first) : 0;
    if (parts & TC_PART_INTEGRAL) {
        tc_wide between = tc_wide_product(elapsed(into->last_ns, later->first_ns), from);
        into->integral = tc_wide_add(tc_wide_add(into->integral, between), later->integral);
    }
    if (parts & TC_PART_INCREASE) {
        tc_wide between = tc_wide_from(TC_COUNTER_STEP(from, to));
        into->increase = tc_wide_add(tc_wide_add(into->increase, between), later->increase);
    }
    if ((parts & TC_PART_MIN) != 0 &&
        (into->min.type == TC_TYPE_NONE || tc_number_compare(later->min, into->min) < 0)) {
        into->min = later->min;
    }
    if ((parts & TC_PART_MAX) != 0 &&
        (into->max.type == TC_TYPE_NONE || tc_number_compare(later->max, into->max) > 0)) {
        into->max = later->max;
    }
    if ((parts & TC_PART_FIRST) != 0 && into->first.type == TC_TYPE_NONE) {
        into->first = later->first;
        into->first_ns = later->first_ns;
    }
    if (parts & TC_PART_LAST) {
        into->last = later->last;
        into->last_ns = later->last_ns;
    }
    into->present = true;
}

void tc_aggregate_merge(tc_aggregate *aggregate, const tc_aggregate *later, uint32_t parts)
{
    if (parts & TC_PART_COUNT) {
        aggregate->count += later->count;
        aggregate->left_out += later->left_out;
    }
    if (parts & TC_PART_SUM) {
        aggregate->sum = tc_wide_add(aggregate->sum, later->sum);
    }
    if (parts & TC_PART_SQUARES) {
        aggregate->squares = tc_wide_add(aggregate->squares, later->squares);
    }
    if (parts & TC_PART_REGRESSION) {
        aggregate->times = tc_wide_add(aggregate->times, later->times);
        aggregate->time_squares = tc_wide_add(aggregate->time_squares, later->time_squares);
        aggregate->products = tc_wide_add(aggregate->products, later->products);
    }
    for (uint32_t bin = 0;
         (parts & TC_PART_HISTOGRAM) != 0 && later->bins != NULL && bin < TC_BIN_COUNT(parts) + 2;
         bin++) {
        aggregate->bins->counts[bin] += later->bins->counts[bin];
    }
    if (later->present && (parts & TC_SUMMARY_PARTS) != 0) {
        merge_summary(aggregate, later, parts);
    }
}

tc_status tc_aggregates_new(size_t count, uint32_t parts, tc_bounds bounds,
                            tc_aggregate **aggregates)
{
    bool has_bins = parts & TC_PART_HISTOGRAM;
    *aggregates = calloc(count + 1, sizeof(tc_aggregate) + (has_bins ? sizeof(tc_bins) : 0));
    if (*aggregates == NULL) {
        return TC_NO_MEMORY();
    }
    for (size_t i = 0; has_bins && i < count; i++) {
        (*aggregates)[i].bins = (tc_bins *)(void *)(*aggregates + count) + i;
        (*aggregates)[i].bins->bounds = bounds;
    }
    return TC_OK;
}

void tc_aggregate_clear(tc_aggregate *aggregate)
{
    *aggregate = (tc_aggregate){.bins = aggregate->bins};
    if (aggregate->bins != NULL) {
        *aggregate->bins = (tc_bins){.bounds = aggregate->bins->bounds};
    }
}

static bool same_wide(tc_wide a, tc_wide b)
{
    return memcmp(a.words, b.words, sizeof a.words) == 0;
}

static bool same_point(tc_value a, int64_t a_ns, tc_value b, int64_t b_ns)
{
    return a_ns == b_ns && a.type == b.type && a.as.i == b.as.i;
}

static uint64_t bin_count_of(const tc_aggregate *aggregate, uint32_t bin)
{
    return aggregate->bins != NULL ? aggregate->bins->counts[bin] : 0;
}

static uint32_t differing_totals(const tc_aggregate *a, const tc_aggregate *b)
{
    bool same_line = same_wide(a->times, b->times) && same_wide(a->time_squares, b->time_squares) &&
                     same_wide(a->products, b->products);
    return (a->count == b->count && a->left_out == b->left_out ? 0U : TC_PART_COUNT) |
           (same_wide(a->sum, b->sum) ? 0U : TC_PART_SUM) |
           (same_wide(a->squares, b->squares) ? 0U : TC_PART_SQUARES) |
           (same_line ? 0U : TC_PART_REGRESSION);
}

/* Which of equal extremes is kept, such as 1 or 1.0, depends on how the points were split up. */
static bool same_summary(const tc_aggregate *a, const tc_aggregate *b, uint32_t parts)
{
    if (!a->present || !b->present) {
        return a->present == b->present;
    }
    return (!(parts & TC_PART_MIN) || tc_number_compare(a->min, b->min) == 0) &&
           (!(parts & TC_PART_MAX) || tc_number_compare(a->max, b->max) == 0) &&
           (!(parts & TC_PART_FIRST) || same_point(a->first, a->first_ns, b->first, b->first_ns)) &&
           (!(parts & TC_PART_LAST) || same_point(a->last, a->last_ns, b->last, b->last_ns)) &&
           (!(parts & TC_PART_INTEGRAL) || same_wide(a->integral, b->integral)) &&
           (!(parts & TC_PART_INCREASE) || same_wide(a->increase, b->increase));
}

bool tc_aggregate_equal(const tc_aggregate *a, const tc_aggregate *b, uint32_t parts)
{
    for (uint32_t bin = 0; (parts & TC_PART_HISTOGRAM) != 0 && bin < TC_BIN_COUNT(parts) + 2;
         bin++) {
        if (bin_count_of(a, bin) != bin_count_of(b, bin)) {
            return false;
        }
    }
    return (differing_totals(a, b) & parts) == 0 &&
           ((parts & TC_SUMMARY_PARTS) == 0 || same_summary(a, b, parts));
}

static void hold(tc_aggregate *aggregate, tc_value value, int64_t from_ns, int64_t to_ns)
{
    aggregate->integral =
        tc_wide_add(aggregate->integral, tc_wide_product(elapsed(from_ns, to_ns), fixed_of(value)));
    aggregate->covered_ns += elapsed(from_ns, to_ns);
}

void tc_aggregate_link(tc_aggregate *aggregate, tc_range bucket, const tc_aggregate *before,
                       bool continues)
{
    if (!aggregate->present) {
        if (before != NULL && continues) {
            hold(aggregate, before->last, bucket.from, bucket.to);
        }
        return;
    }
    aggregate->covered_ns = elapsed(aggregate->first_ns, aggregate->last_ns);
    if (before != NULL) {
        tc_i128 from = fixed_of(before->last), to = fixed_of(aggregate->first);
        aggregate->increase =
            tc_wide_add(aggregate->increase, tc_wide_from(TC_COUNTER_STEP(from, to)));
        hold(aggregate, before->last, bucket.from, aggregate->first_ns);
    }
    if (continues) {
        hold(aggregate, aggregate->last, aggregate->last_ns, bucket.to);
    }
}

void tc_aggregate_pool(tc_aggregate *aggregate, const tc_aggregate *other, uint32_t parts)
{
    tc_aggregate own = *aggregate;
    tc_aggregate_merge(aggregate, other, parts & ~(uint32_t)(TC_PART_INTEGRAL | TC_PART_INCREASE));
    if (own.present && other->present && other->first_ns < own.first_ns) {
        aggregate->first = other->first;
        aggregate->first_ns = other->first_ns;
    }
    if (own.present && other->present && other->last_ns < own.last_ns) {
        aggregate->last = own.last;
        aggregate->last_ns = own.last_ns;
    }
    aggregate->integral = tc_wide_add(own.integral, other->integral);
    aggregate->increase = tc_wide_add(own.increase, other->increase);
    aggregate->covered_ns += other->covered_ns;
    aggregate->unpublished |= other->unpublished;
}

double tc_bins_edge(tc_bounds bounds, uint32_t bin_count, uint32_t bin)
{
    if (bin == 0 || bin > bin_count) {
        return bin == 0 ? -INFINITY : bin == bin_count + 1 ? bounds.high : INFINITY;
    }
    return bounds.low + (bounds.high - bounds.low) * (bin - 1) / bin_count;
}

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

static tc_i128 integral_of(const int64_t *times, const int64_t *digits, size_t count, tc_i128 sum)
{
    uint64_t step = count > 1 ? elapsed(times[0], times[1]) : 0;
    if (tc_kernels()->is_progression(times, count, (int64_t)step)) {
        return (sum - digits[count - 1]) * step;
    }
    tc_i128 integral = 0;
    for (size_t i = 1; i < count; i++) {
        integral += (tc_i128)digits[i - 1] * elapsed(times[i - 1], times[i]);
    }
    return integral;
}

/* Aggregates points [first, end) at once if they have one type, at most 15 digits at these
 * decimals, and lie near one another. That is nearly all real data. */
static bool take_block(const tc_points *points, size_t first, size_t end, int decimals,
                       tc_aggregate *stretch)
{
    const int64_t limit = INT64_C(1000000000000000);
    const tc_kernel_set *kernels = tc_kernels();
    int64_t scaled[TC_KERNEL_MAX_TOTALS], low = 0, high = 0;
    size_t count = end - first;
    bool integers = tc_points_are(points, first, end, TC_TYPE_INT);
    const int64_t *digits = integers ? points->values + first : scaled;
    if (integers) {
        decimals = 0;
        kernels->bounds(digits, count, &low, &high);
    } else if (!tc_points_are(points, first, end, TC_TYPE_DOUBLE) ||
               !kernels->scale(points->values + first, count, decimals, scaled)) {
        return false;
    }
    tc_totals offsets;
    if (low <= -limit || high >= limit || !kernels->total(digits, count, &offsets)) {
        return false;
    }
    tc_i128 base = digits[0], sum = base * count + offsets.sum;
    scaled_totals totals = {sum, base * (sum + offsets.sum) + offsets.squares,
                            integral_of(points->times + first, digits, count, sum),
                            digits[count - 1] - base + offsets.reset_sum};
    low = digits[0] + offsets.low;
    high = digits[0] + offsets.high;
    *stretch = (tc_aggregate){
        .min = integers ? tc_value_int(low) : tc_value_double(tc_number_unscale(low, decimals)),
        .max = integers ? tc_value_int(high) : tc_value_double(tc_number_unscale(high, decimals))};
    set_totals(&totals, decimals, stretch);
    set_ends(points, first, end, stretch);
    return true;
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
        totals.integral += (tc_i128)before * elapsed(points->times[at - 1], points->times[at]);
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
            uint64_t held_ns = elapsed(points->times[at - 1], points->times[at]);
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
