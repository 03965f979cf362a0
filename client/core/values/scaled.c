#include "client/core/values/scaled.h"

#include "client/core/values/kernels.h"

size_t tc_scaled_before(const tc_scaled *points, int64_t time_ns)
{
    if (points->count == 0 || time_ns <= tc_scaled_time(points, 0)) {
        return 0;
    }
    if (time_ns > tc_scaled_time(points, points->count - 1)) {
        return points->count;
    }
    if (points->times == NULL) {
        return ((uint64_t)time_ns - (uint64_t)points->first_ns - 1) / points->step_ns + 1;
    }
    return tc_points_before(&(tc_points){(int64_t *)points->times, .count = points->count},
                            time_ns);
}

tc_scaled tc_scaled_slice(const tc_scaled *points, size_t first, size_t end)
{
    tc_scaled slice = *points;
    slice.count = end - first;
    slice.digits += first;
    if (points->times != NULL) {
        slice.times += first;
    } else {
        slice.first_ns = tc_scaled_time(points, first);
    }
    return slice;
}

void tc_scaled_copy_times(const tc_scaled *points, int64_t *times)
{
    if (points->times != NULL) {
        memcpy(times, points->times, points->count * sizeof *times);
        return;
    }
    uint64_t time_ns = (uint64_t)points->first_ns, step_ns = points->step_ns;
    for (size_t i = 0, count = points->count; i < count; i++, time_ns += step_ns) {
        times[i] = (int64_t)time_ns;
    }
}

void tc_scaled_expand(const tc_scaled *points, tc_points *to)
{
    int64_t *values = to->values + to->count;
    tc_scaled_copy_times(points, to->times + to->count);
    memset(to->types + to->count, points->are_integers ? TC_TYPE_INT : TC_TYPE_DOUBLE,
           points->count);
    if (points->are_integers) {
        memcpy(values, points->digits, points->count * sizeof *values);
    } else if (!tc_kernels()->unscale(points->digits, points->count, points->decimals, values)) {
        for (size_t i = 0; i < points->count; i++) {
            values[i] = tc_scaled_value(points, points->digits[i]).as.i;
        }
    }
    to->count += points->count;
}
