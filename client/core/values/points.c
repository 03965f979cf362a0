#include "client/core/values/points.h"

#include "base/vec.h"
#include "client/core/values/kernels.h"

enum {
    POINT_BYTES = 2 * sizeof(int64_t) + 1,
    USUAL_SEGMENTS = 18
};

static void move_points(tc_points *to, size_t at, const tc_points *from, size_t first, size_t count)
{
    if (count > 0 && from->times != NULL) {
        memmove(to->times + at, from->times + first, count * sizeof *to->times);
        memmove(to->values + at, from->values + first, count * sizeof *to->values);
        memmove(to->types + at, from->types + first, count);
    }
}

tc_status tc_points_reserve(tc_points *points, size_t extra)
{
    if (points->times != NULL && extra <= points->capacity - points->count) {
        return TC_OK;
    }
    size_t capacity = TC_MAX(points->count + extra, points->capacity * 2 + (points->capacity == 0));
    int64_t *block = reallocarray(NULL, capacity, POINT_BYTES);
    if (block == NULL) {
        return TC_NO_MEMORY();
    }
    tc_points grown = {block, block + capacity, (uint8_t *)(block + 2 * capacity), points->count,
                       capacity};
    move_points(&grown, 0, points, 0, points->count);
    free(points->times);
    *points = grown;
    return TC_OK;
}

static void append_part(tc_points *points, const tc_points *from, size_t first, size_t end)
{
    move_points(points, points->count, from, first, end - first);
    points->count += end - first;
}

tc_status tc_points_append(tc_points *points, const tc_points *more)
{
    TC_TRY(tc_points_reserve(points, more->count));
    append_part(points, more, 0, more->count);
    return TC_OK;
}

void tc_points_free(tc_points *points)
{
    free(points->times);
    *points = (tc_points){0};
}

tc_points tc_points_slice(const tc_points *points, size_t first, size_t end)
{
    if (first >= end) {
        return (tc_points){0};
    }
    return (tc_points){points->times + first, points->values + first, points->types + first,
                       end - first, 0};
}

/* The end of the stretch from `first` whose times do not fall. */
static size_t rising_until(const tc_points *points, size_t first)
{
    size_t end = TC_MIN(first + 1, points->count);
    while (end < points->count && points->times[end - 1] <= points->times[end]) {
        end++;
    }
    return end;
}

static void swap(tc_points *a, tc_points *b)
{
    tc_points held = *a;
    *a = *b;
    *b = held;
}

tc_status tc_points_sort(tc_points *points)
{
    if (tc_kernels()->is_rising(points->times, points->count)) {
        return TC_OK;
    }
    tc_points merged = {0};
    while (rising_until(points, 0) < points->count) {
        merged.count = 0;
        TC_TRY(tc_points_reserve(&merged, points->count));
        for (size_t left = 0; left < points->count; left = merged.count) {
            size_t middle = rising_until(points, left), end = rising_until(points, middle);
            for (size_t right = middle; merged.count < end;) {
                bool from_left =
                    right == end || (left < middle && points->times[left] <= points->times[right]);
                size_t at = from_left ? left++ : right++;
                tc_points_push(&merged, points->times[at], tc_points_value(points, at));
            }
        }
        swap(points, &merged);
    }
    tc_points_free(&merged);
    return TC_OK;
}

size_t tc_points_before(const tc_points *points, int64_t time_ns)
{
    size_t low = 0;
    for (size_t high = points->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (points->times[middle] < time_ns) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void tc_points_remove(tc_points *points, size_t first, size_t end)
{
    move_points(points, first, points, end, points->count - end);
    points->count -= end - first;
}

static size_t same_time_until(const tc_points *points, size_t first, int64_t time_ns)
{
    while (first < points->count && points->times[first] == time_ns) {
        first++;
    }
    return first;
}

void tc_points_keep_last(tc_points *points)
{
    if (tc_kernels()->is_rising(points->times, points->count)) {
        return;
    }
    size_t count = points->count, kept = 0;
    while (kept + 1 < count && points->times[kept] != points->times[kept + 1]) {
        kept++;
    }
    points->count = kept;
    for (size_t at = kept; at < count; at++) {
        if (at + 1 == count || points->times[at] != points->times[at + 1]) {
            tc_points_push(points, points->times[at], tc_points_value(points, at));
        }
    }
}

static bool same_values(tc_points a, tc_points b)
{
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++) {
        same = a.values[i] == b.values[i] && a.types[i] == b.types[i];
    }
    return same;
}

tc_status tc_points_overlay(tc_points *points, const tc_points *newer, tc_tally *tally,
                            tc_range *changed)
{
    if (newer->count == 0 || points->count == 0 ||
        points->times[points->count - 1] < newer->times[0]) {
        tally->added += newer->count;
        *changed = tc_range_hull(*changed, tc_points_span(newer));
        return tc_points_append(points, newer);
    }
    tc_points merged = {0};
    TC_TRY(tc_points_reserve(&merged, points->count + newer->count));
    size_t old = 0;
    for (size_t first = 0, end; first < newer->count; first = end) {
        int64_t time_ns = newer->times[first];
        size_t earlier = old;
        while (old < points->count && points->times[old] < time_ns) {
            old++;
        }
        append_part(&merged, points, earlier, old);
        size_t old_end = same_time_until(points, old, time_ns);
        end = same_time_until(newer, first, time_ns);
        if (same_values(tc_points_slice(points, old, old_end),
                        tc_points_slice(newer, first, end))) {
            tally->unchanged += end - first;
        } else {
            size_t replaced = TC_MIN(old_end - old, end - first);
            tally->changed += replaced;
            tally->added += end - first - replaced;
            *changed = tc_range_hull(*changed, (tc_range){time_ns, time_ns + 1});
        }
        for (size_t at = first; at < end; at++) {
            tc_points_push(&merged, time_ns, tc_points_value(newer, at));
        }
        old = old_end;
    }
    append_part(&merged, points, old, points->count);
    swap(points, &merged);
    tc_points_free(&merged);
    return TC_OK;
}

tc_status tc_columnar_widen(tc_columnar *table, size_t count)
{
    if (count <= table->count) {
        return TC_OK;
    }
    tc_points *columns = reallocarray(table->columns, count, sizeof *columns);
    if (columns == NULL) {
        return TC_NO_MEMORY();
    }
    memset(columns + table->count, 0, (count - table->count) * sizeof *columns);
    *table = (tc_columnar){columns, count};
    return TC_OK;
}

void tc_columnar_clear(tc_columnar *table)
{
    for (size_t i = 0; i < table->count; i++) {
        table->columns[i].count = 0;
    }
}

size_t tc_columnar_points(const tc_columnar *table)
{
    size_t points = 0;
    for (size_t i = 0; i < table->count; i++) {
        points += table->columns[i].count;
    }
    return points;
}

tc_range tc_columnar_span(const tc_columnar *table)
{
    tc_range span = {0};
    for (size_t i = 0; i < table->count; i++) {
        span = tc_range_hull(span, tc_points_span(&table->columns[i]));
    }
    return span;
}

void tc_columnar_free(tc_columnar *table)
{
    for (size_t i = 0; i < table->count; i++) {
        tc_points_free(&table->columns[i]);
    }
    free(table->columns);
    *table = (tc_columnar){0};
}

tc_status tc_columnar_overlay(tc_columnar *table, const tc_columnar *newer, size_t first,
                              size_t end)
{
    end = TC_MIN(end, newer->count);
    TC_TRY(tc_columnar_widen(table, end));
    for (size_t column = first; column < end; column++) {
        tc_points *points = &table->columns[column];
        const tc_points *more = &newer->columns[column];
        if (more->count == 1 &&
            (points->count == 0 || points->times[points->count - 1] < more->times[0])) {
            /* More segments of one point are likely to follow. */
            if (points->count == points->capacity) {
                TC_TRY(tc_points_reserve(points, USUAL_SEGMENTS));
            }
            tc_points_push(points, more->times[0], tc_points_value(more, 0));
        } else if (more->count > 0) {
            TC_TRY(tc_points_overlay(points, more, &(tc_tally){0}, &(tc_range){0}));
        }
    }
    return TC_OK;
}
