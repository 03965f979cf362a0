/* lookup: answers aggregations from the encrypted index. */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_LOOKUP_H
#define TC_CLIENT_GATEWAY_INFLUXQL_LOOKUP_H

#include "client/gateway/influxql/samples.h"

/* How many rows one query of the SDK is asked for, which bounds its memory. */
enum {
    TC_QL_LOOKUP_ROWS = 1 << 17
};

/* Fills the results of the aggregations that have this lead. `results` has one for each group and
 * aggregation, in that order. There is either one group, or one series in each. */
TC_MUST_CHECK tc_status tc_ql_look_up(const tc_ql_plan *plan, const tc_ql_group *groups,
                                      size_t group_count, int64_t lead,
                                      const tc_ql_buckets *buckets, tc_ql_samples *results);

/* Narrows a range to a few points, among which is the one that the plan's only aggregation selects.
 * The index knows the extremes, but not their times, nor the other fields at those times. */
TC_MUST_CHECK tc_status tc_ql_locate(const tc_ql_plan *plan, tc_ql_group group, tc_range *range);

#endif
