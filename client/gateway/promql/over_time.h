/* over_time: the functions of the samples in a range. Aggregations use some on the values of a
 * group. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_OVER_TIME_H
#define TC_CLIENT_GATEWAY_PROMQL_OVER_TIME_H

#include "base/vec.h"

/* There is at least one sample. An aggregation gives only the values and the scratch. */
typedef struct {
    const int64_t *times_ms;
    const double *values;
    size_t count;
    int64_t after_ms, until_ms; /* the range, which has its end and not its start */
    int64_t now_ms;             /* the step's time */
    double parameter;
    double *scratch; /* with room for the values */
} tc_pq_window;

/* Gives tc_pq_absent() where there is no result. */
typedef double tc_pq_reducer(const tc_pq_window *window);

tc_pq_reducer tc_pq_sum, tc_pq_mean, tc_pq_count, tc_pq_least, tc_pq_greatest, tc_pq_last,
    tc_pq_last_time, tc_pq_one, tc_pq_variance, tc_pq_deviation, tc_pq_quantile, tc_pq_changes,
    tc_pq_resets, tc_pq_rate, tc_pq_increase, tc_pq_delta, tc_pq_instant_rate, tc_pq_instant_delta,
    tc_pq_derivative, tc_pq_prediction;

#endif
