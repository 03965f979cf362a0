/* calls: the functions of instant vectors and scalars, apart from those of histograms. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_CALLS_H
#define TC_CLIENT_GATEWAY_PROMQL_CALLS_H

#include "client/gateway/promql/functions.h"

/* Applies the function's `map` to its argument, or without one to the time. */
tc_pq_implementation tc_pq_call_map;

tc_pq_implementation tc_pq_call_absent, tc_pq_call_clamp, tc_pq_call_clamp_max,
    tc_pq_call_clamp_min, tc_pq_call_label_join, tc_pq_call_label_replace, tc_pq_call_pi,
    tc_pq_call_round, tc_pq_call_scalar, tc_pq_call_sort, tc_pq_call_sort_falling, tc_pq_call_time,
    tc_pq_call_timestamp, tc_pq_call_vector;

/* Fills an empty vector with one series that has this value at each step. */
TC_MUST_CHECK tc_status tc_pq_constant(double value, tc_pq_vector *result);

/* Warns if a scalar is outside [0, 1] at some step. */
TC_MUST_CHECK tc_status tc_pq_check_quantile(const tc_pq_vector *fraction);

/* TC_ERR_INVALID unless a label can have this name. */
TC_MUST_CHECK tc_status tc_pq_check_label_name(const char *name);

#endif
