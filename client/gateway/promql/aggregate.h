/* aggregate: sum, topk and the other aggregations over the series of a group. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_AGGREGATE_H
#define TC_CLIENT_GATEWAY_PROMQL_AGGREGATE_H

#include "client/gateway/promql/functions.h"

/* Gives one series for each group, by the function's `reduce`. */
tc_pq_implementation tc_pq_aggregate;

tc_pq_implementation tc_pq_aggregate_top, tc_pq_aggregate_bottom, tc_pq_aggregate_count_values;

#endif
