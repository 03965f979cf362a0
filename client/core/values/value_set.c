#include "client/core/values/value_set.h"

#include "client/core/values/kernels.h"

enum {
    MIN_BATCH = 32, /* fewer take less room as doubles */
    MAX_BATCH = 4096
};

typedef struct tc_value_batch {
    struct tc_value_batch *next;
    double low, high;
    int64_t least; /* the digits of `low` */
    int decimals;
    uint16_t count;
    uint16_t offsets[];
} value_batch;

void tc_value_set_free(tc_value_set *set)
{
    while (set->batches != NULL) {
        value_batch *next = set->batches->next;
        free(set->batches);
        set->batches = next;
    }
    TC_VEC_FREE(&set->doubles);
    set->count = 0;
}

/* Needs room. */
static void push_double(tc_value_set *set, tc_value value)
{
    double number = tc_value_to_double(value);
    bool counts = fabs(number) <= 0x1p63;
    set->doubles.items[set->doubles.count] = number;
    set->doubles.count += counts;
    set->count += counts;
}

tc_status tc_value_set_add(tc_value_set *set, const tc_points *points)
{
    TC_TRY(TC_RESERVE(&set->doubles, points->count));
    for (size_t at = 0; at < points->count; at++) {
        push_double(set, tc_points_value(points, at));
    }
    return TC_OK;
}

static tc_status add_batch(tc_value_set *set, const tc_scaled *points, int64_t low, int64_t high)
{
    value_batch *batch = malloc(sizeof *batch + points->count * sizeof *batch->offsets);
    if (batch == NULL) {
        return TC_NO_MEMORY();
    }
    *batch = (value_batch){set->batches,
                           tc_number_unscale(low, points->decimals),
                           tc_number_unscale(high, points->decimals),
                           low,
                           points->decimals,
                           (uint16_t)points->count};
    tc_kernels()->narrow(points->digits, points->count, low, batch->offsets);
    set->batches = batch;
    set->count += points->count;
    return TC_OK;
}

tc_status tc_value_set_add_scaled(tc_value_set *set, const tc_scaled *points)
{
    /* Where values lie too far apart for a batch, shorter ones are tried. */
    for (size_t at = 0, most = MAX_BATCH; at < points->count;) {
        tc_scaled some = tc_scaled_slice(points, at, TC_MIN(points->count, at + most));
        int64_t low, high;
        tc_kernels()->bounds(some.digits, some.count, &low, &high);
        if (some.count >= MIN_BATCH && tc_scaled_is_exact(low) && tc_scaled_is_exact(high) &&
            high - low <= UINT16_MAX) {
            TC_TRY(add_batch(set, &some, low, high));
            most = TC_MIN(2 * most, (size_t)MAX_BATCH);
        } else if (some.count >= 2 * (size_t)MIN_BATCH) {
            most = some.count / 2;
            continue;
        } else {
            TC_TRY(TC_RESERVE(&set->doubles, some.count));
            for (size_t i = 0; i < some.count; i++) {
                push_double(set, tc_scaled_value(&some, some.digits[i]));
            }
        }
        at += some.count;
    }
    return TC_OK;
}

tc_status tc_value_set_take(tc_value_set *set, tc_value_set *other)
{
    TC_TRY(TC_RESERVE(&set->doubles, other->doubles.count));
    TC_EACH (number, &other->doubles) {
        set->doubles.items[set->doubles.count++] = *number;
    }
    while (other->batches != NULL) {
        value_batch *batch = other->batches;
        other->batches = batch->next;
        batch->next = set->batches;
        set->batches = batch;
    }
    set->count += other->count;
    tc_value_set_free(other);
    return TC_OK;
}

/* ---- Selecting ---- */

/* The values on the two sides of a pivot. */
typedef struct {
    size_t at_most;      /* how many are at most the pivot */
    double below, above; /* the greatest of those, and the least of the others */
} split;

static void note_sides(split *all, size_t at_most, double below, double above)
{
    all->at_most += at_most;
    all->below = TC_MAX(all->below, below);
    all->above = TC_MIN(all->above, above);
}

static void split_batch(const value_batch *batch, double pivot, split *all)
{
    if (pivot >= batch->high) {
        note_sides(all, batch->count, batch->high, INFINITY);
        return;
    }
    if (pivot < batch->low) {
        note_sides(all, 0, -INFINITY, batch->low);
        return;
    }
    /* The product is rounded, so this starts just above the greatest digits that will do. */
    int64_t digits = (int64_t)floor(pivot * tc_powers_of_ten[batch->decimals]) + 1;
    while (tc_number_unscale(digits, batch->decimals) > pivot) {
        digits--;
    }
    tc_offset_split sides =
        tc_kernels()->split(batch->offsets, batch->count, (uint16_t)(digits - batch->least));
    note_sides(all, sides.at_most, tc_number_unscale(batch->least + sides.below, batch->decimals),
               tc_number_unscale(batch->least + sides.above, batch->decimals));
}

/* Moves those of doubles [first, end) that are at most the pivot to the front. */
static split split_doubles(double *doubles, size_t first, size_t end, double pivot)
{
    split sides = {first, -INFINITY, INFINITY};
    for (size_t at = first; at < end; at++) {
        double number = doubles[at];
        doubles[at] = doubles[sides.at_most];
        doubles[sides.at_most] = number;
        sides.at_most += number <= pivot;
    }
    for (size_t at = first; at < sides.at_most; at++) {
        sides.below = TC_MAX(sides.below, doubles[at]);
    }
    for (size_t at = sides.at_most; at < end; at++) {
        sides.above = TC_MIN(sides.above, doubles[at]);
    }
    return sides;
}

/* Numbers the doubles in their order, with both zeros at 0. */
static int64_t ordinal_of(double number)
{
    int64_t size = tc_value_double(fabs(number)).as.i;
    return number < 0 ? -size : size;
}

/* At least `low`, and less than `high`. The mean suits most values. Halving the doubles between the
 * two instead, every other step, ends any search within 128 steps. */
static double pivot_between(double low, double high, bool by_ordinal)
{
    int64_t ordinal = ordinal_of(low) / 2 + ordinal_of(high) / 2;
    double size = tc_value_from_bits(TC_TYPE_DOUBLE, llabs(ordinal)).as.d;
    double pivot = !by_ordinal ? low + (high - low) / 2 : ordinal < 0 ? -size : size;
    return pivot >= low && pivot < high ? pivot : low;
}

void tc_value_set_select(tc_value_set *set, size_t rank, double *value, double *next)
{
    double low = INFINITY, high = -INFINITY;
    TC_EACH (number, &set->doubles) {
        low = TC_MIN(low, *number);
        high = TC_MAX(high, *number);
    }
    for (const value_batch *batch = set->batches; batch != NULL; batch = batch->next) {
        low = TC_MIN(low, batch->low);
        high = TC_MAX(high, batch->high);
    }
    /* The value is in [low, high], both of which are in the set; so are doubles [first, end). */
    split at_high = {set->count, high, high};
    for (size_t first = 0, end = set->doubles.count, step = 0; low < at_high.below; step++) {
        double pivot = pivot_between(low, at_high.below, step % 2 == 1);
        split sides = split_doubles(set->doubles.items, first, end, pivot);
        size_t middle = sides.at_most;
        for (const value_batch *batch = set->batches; batch != NULL; batch = batch->next) {
            split_batch(batch, pivot, &sides);
        }
        if (rank < sides.at_most) {
            at_high = sides;
            end = middle;
        } else {
            low = sides.above;
            first = middle;
        }
    }
    *value = low;
    *next = rank + 1 < at_high.at_most ? low : at_high.above;
}
