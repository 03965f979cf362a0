#include "client/sdk/read/recount.h"

/* A search for false readings only ever adds a warning, so it reads no more than this. */
#define MAX_SEARCHED_POINTS ((uint64_t)1 << 22)

/* Without the least, another sign is that a reset has taken something off the increase. */
static bool is_negative(const tc_aggregate *cell)
{
    tc_i128 first = 0, last = 0;
    return tc_value_to_double(cell->min) < 0 || !tc_number_to_fixed(cell->first, &first) ||
           !tc_number_to_fixed(cell->last, &last) || first < 0 || last < 0 ||
           tc_wide_ratio(tc_wide_sub(cell->increase, tc_wide_from(last - first)), tc_wide_from(1)) <
               0;
}

/* It dips near zero, and is back at its former level by its end or at the next point. */
static bool may_hide_false_reading(const tc_aggregate *before, const tc_aggregate *cell,
                                   const tc_aggregate *after)
{
    double level = fmax(before != NULL ? tc_value_to_double(before->last) : 0,
                        tc_value_to_double(cell->first));
    return tc_value_to_double(cell->min) < level / 10 &&
           (tc_value_to_double(cell->last) >= level ||
            (after != NULL && tc_value_to_double(after->first) >= level));
}

static bool mark_column(tc_aggregate *cells, size_t count, bool *buckets, uint64_t *searched)
{
    bool any = false;
    const tc_aggregate *before = NULL;
    for (size_t bucket = 0, next; bucket < count; bucket = next) {
        for (next = bucket + 1; next < count && !cells[next].present;) {
            next++;
        }
        tc_aggregate *cell = &cells[bucket];
        if (!cell->present) {
            continue;
        }
        const tc_aggregate *after = next < count ? &cells[next] : NULL;
        uint64_t points =
            (before != NULL ? before->count : 0) + cell->count + (after != NULL ? after->count : 0);
        cell->lacks_increase = is_negative(cell);
        buckets[bucket] |= cell->lacks_increase;
        any |= cell->lacks_increase;
        if (may_hide_false_reading(before, cell, after) && cell->count > 0 &&
            (*searched += points) <= MAX_SEARCHED_POINTS) {
            buckets[before != NULL ? (size_t)(before - cells) : bucket] = buckets[bucket] = true;
            buckets[after != NULL ? next : bucket] = any = true;
        }
        before = cell;
    }
    return any;
}

tc_status tc_recount_plan(tc_recount *recount, tc_result_block *block, bool *needs)
{
    uint64_t searched = 0;
    TC_TRY(TC_NEW(recount->buckets, block->bucket_count));
    TC_TRY(TC_NEW(recount->trails, block->columns.keys.count));
    for (size_t column = 0; column < block->columns.keys.count; column++) {
        needs[column] = mark_column(block->cells + column * block->bucket_count,
                                    block->bucket_count, recount->buckets, &searched);
    }
    return TC_OK;
}

static bool undoes_reset(const tc_counter_trail *trail, tc_i128 next)
{
    tc_i128 level = trail->values[0];
    return trail->count >= 2 && tc_counter_is_reset(level, trail->values[1]) &&
           tc_counter_is_reset(level / 9, trail->values[1]) &&
           (level > 0 ? next >= level : next <= level) && !tc_counter_is_reset(next, level);
}

/* Whether a bucket with points lies between the trail's and this one. */
static bool skips_points(const tc_result_block *block, const tc_counter_trail *trail, size_t cell)
{
    size_t between = trail->cell + 1;
    while (between < cell && !block->cells[between].present) {
        between++;
    }
    return between < cell;
}

void tc_recount_take(tc_recount *recount, tc_result_block *block, size_t cell,
                     const tc_points *points)
{
    tc_counter_trail *trail = &recount->trails[cell / block->bucket_count];
    tc_aggregate *aggregate = &block->cells[cell];
    for (size_t at = 0; at < points->count; at++) {
        tc_i128 value;
        if (!tc_number_to_fixed(tc_points_value(points, at), &value)) {
            continue;
        }
        bool starts = trail->count == 0 || trail->cell != cell;
        trail->count =
            starts && trail->count > 0 && skips_points(block, trail, cell) ? 0 : trail->count;
        aggregate->increase =
            starts ? tc_wide_from(0)
                   : tc_wide_add(aggregate->increase,
                                 tc_wide_from(tc_counter_step(trail->values[1], value)));
        aggregate->lacks_increase = false;
        if (!aggregate->has_undone_reset && undoes_reset(trail, value)) {
            aggregate->has_undone_reset = true;
            aggregate->undone_ns = trail->time_ns;
        }
        *trail = (tc_counter_trail){
            cell, trail->count + 1, {trail->values[1], value}, points->times[at]};
    }
}

void tc_recount_free(tc_recount *recount)
{
    free(recount->buckets);
    free(recount->trails);
    *recount = (tc_recount){0};
}
