#include "client/core/values/aggregate.h"

#include <stdlib.h>

static tc_i128 fixed_of(tc_value value)
{
    tc_i128 fixed;
    return tc_number_to_fixed(value, &fixed) ? fixed : 0;
}

/* Parts can arrive in separate passes, so each has its own sign of being unset: a value of no type.
 */
static void merge_summary(tc_aggregate *into, const tc_aggregate *later, uint32_t parts)
{
    bool joins =
        into->last.type != TC_TYPE_NONE && (parts & (TC_PART_INTEGRAL | TC_PART_INCREASE)) != 0;
    tc_i128 from = joins ? fixed_of(into->last) : 0, to = joins ? fixed_of(later->first) : 0;
    if (parts & TC_PART_INTEGRAL) {
        tc_wide between = tc_wide_product(tc_elapsed_ns(into->last_ns, later->first_ns), from);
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
    aggregate->integral = tc_wide_add(
        aggregate->integral, tc_wide_product(tc_elapsed_ns(from_ns, to_ns), fixed_of(value)));
    aggregate->covered_ns += tc_elapsed_ns(from_ns, to_ns);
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
    aggregate->covered_ns = tc_elapsed_ns(aggregate->first_ns, aggregate->last_ns);
    if (before != NULL) {
        tc_i128 from = fixed_of(before->last), to = fixed_of(aggregate->first);
        aggregate->increase =
            tc_wide_add(aggregate->increase, tc_wide_from(tc_counter_step(from, to)));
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
    aggregate->lacks_increase |= other->lacks_increase;
    aggregate->undone_ns = own.has_undone_reset ? own.undone_ns : other->undone_ns;
    aggregate->has_undone_reset |= other->has_undone_reset;
}

double tc_bins_edge(tc_bounds bounds, uint32_t bin_count, uint32_t bin)
{
    if (bin == 0 || bin > bin_count) {
        return bin == 0 ? -INFINITY : bin == bin_count + 1 ? bounds.high : INFINITY;
    }
    return bounds.low + (bounds.high - bounds.low) * (bin - 1) / bin_count;
}
