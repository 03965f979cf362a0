/* scaled: one column's points as a chunk usually has them: all integers, or all decimals with the
 * same number of places, and often evenly spaced. Totals and quantiles are worked out in this form,
 * without making doubles or an array of times. It borrows its arrays. */
#ifndef TC_CLIENT_CORE_VALUES_SCALED_H
#define TC_CLIENT_CORE_VALUES_SCALED_H

#include "client/core/values/points.h"

typedef struct {
    size_t count;
    const int64_t *times; /* in order; NULL if they are `step_ns` apart, from `first_ns` */
    int64_t first_ns;
    uint64_t step_ns;
    const int64_t *digits; /* each value times 10^decimals */
    int decimals;          /* 0 for integers */
    bool are_integers;
} tc_scaled;

static inline int64_t tc_scaled_time(const tc_scaled *points, size_t at)
{
    return points->times != NULL ? points->times[at]
                                 : (int64_t)((uint64_t)points->first_ns + at * points->step_ns);
}

static inline tc_value tc_scaled_value(const tc_scaled *points, int64_t digits)
{
    return points->are_integers ? tc_value_int(digits)
                                : tc_value_double(tc_number_unscale(digits, points->decimals));
}

/* Whether a double can be told from every other by these digits: there are at most 15. */
static inline bool tc_scaled_is_exact(int64_t digits)
{
    const int64_t limit = INT64_C(1000000000000000);
    return digits > -limit && digits < limit;
}

/* How many points come before a time. */
size_t tc_scaled_before(const tc_scaled *points, int64_t time_ns);

/* Points [first, end). */
tc_scaled tc_scaled_slice(const tc_scaled *points, size_t first, size_t end);

static inline tc_scaled tc_scaled_within(const tc_scaled *points, tc_range times)
{
    size_t first = tc_scaled_before(points, times.from), end = tc_scaled_before(points, times.to);
    return tc_scaled_slice(points, first, TC_MAX(first, end));
}

void tc_scaled_copy_times(const tc_scaled *points, int64_t *times);

/* Appends them to points that have room. */
void tc_scaled_expand(const tc_scaled *points, tc_points *to);

#endif
