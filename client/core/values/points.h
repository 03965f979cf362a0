/* points: one column's points as parallel arrays, and those of several columns. */
#ifndef TC_CLIENT_CORE_VALUES_POINTS_H
#define TC_CLIENT_CORE_VALUES_POINTS_H

#include "base/grid.h"
#include "base/number.h"

/* Over all the columns of one window. */
#define TC_MAX_WINDOW_POINTS ((size_t)1 << 22)
#define TC_MAX_COLUMNS 4096

/* Zeroed, it is empty. A slice borrows its arrays and has no capacity. */
typedef struct {
    int64_t *times;
    int64_t *values; /* an integer, or a double's bits */
    uint8_t *types;  /* of tc_type */
    size_t count, capacity;
} tc_points;

/* Indexed by the stream's column numbers. */
typedef struct {
    tc_points *columns;
    size_t count;
} tc_columnar;

/* What a write did. */
typedef struct {
    uint64_t added, changed, unchanged;
} tc_tally;

static inline tc_value tc_points_value(const tc_points *points, size_t at)
{
    return tc_value_from_bits((tc_type)points->types[at], points->values[at]);
}

/* Whether points [first, end), of which there is at least one, all have this type. */
static inline bool tc_points_are(const tc_points *points, size_t first, size_t end, tc_type type)
{
    const uint8_t *types = points->types + first;
    return types[0] == type && memcmp(types, types + 1, end - first - 1) == 0;
}

/* Needs room. */
static inline void tc_points_push(tc_points *points, int64_t time_ns, tc_value value)
{
    points->times[points->count] = time_ns;
    points->values[points->count] = value.as.i;
    points->types[points->count++] = (uint8_t)value.type;
}

TC_MUST_CHECK tc_status tc_points_reserve(tc_points *points, size_t extra);
TC_MUST_CHECK tc_status tc_points_append(tc_points *points, const tc_points *more);
void tc_points_free(tc_points *points);

/* Points [first, end). */
tc_points tc_points_slice(const tc_points *points, size_t first, size_t end);

/* Orders by time, keeping equal times in their order. */
TC_MUST_CHECK tc_status tc_points_sort(tc_points *points);

/* The rest need points in order of time. */

/* How many points come before a time. */
size_t tc_points_before(const tc_points *points, int64_t time_ns);

static inline tc_points tc_points_within(const tc_points *points, tc_range times)
{
    if (points->count > 0 && points->times[0] >= times.from &&
        points->times[points->count - 1] < times.to) {
        return (tc_points){points->times, points->values, points->types, points->count, 0};
    }
    return tc_points_slice(points, tc_points_before(points, times.from),
                           tc_points_before(points, times.to));
}

/* From the first point to just after the last. */
static inline tc_range tc_points_span(const tc_points *points)
{
    return points->count > 0 ? (tc_range){points->times[0], points->times[points->count - 1] + 1}
                             : (tc_range){0};
}

/* Removes points [first, end). */
void tc_points_remove(tc_points *points, size_t first, size_t end);

/* Keeps only the last point of each time. */
void tc_points_keep_last(tc_points *points);

/* Lets the newer points replace all those at their times. Adds to `tally`, and widens `changed`
 * over the times at which anything differs. */
TC_MUST_CHECK tc_status tc_points_overlay(tc_points *points, const tc_points *newer,
                                          tc_tally *tally, tc_range *changed);

/* Widens the table to at least `count` columns. */
TC_MUST_CHECK tc_status tc_columnar_widen(tc_columnar *table, size_t count);
void tc_columnar_clear(tc_columnar *table);
size_t tc_columnar_points(const tc_columnar *table);
tc_range tc_columnar_span(const tc_columnar *table);
void tc_columnar_free(tc_columnar *table);

/* Overlays columns [first, end) of `newer`, without counting. */
TC_MUST_CHECK tc_status tc_columnar_overlay(tc_columnar *table, const tc_columnar *newer,
                                            size_t first, size_t end);

#endif
