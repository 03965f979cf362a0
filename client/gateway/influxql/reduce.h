/* reduce: works out an aggregation from points, by InfluxDB's definitions. */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_REDUCE_H
#define TC_CLIENT_GATEWAY_INFLUXQL_REDUCE_H

#include "client/gateway/influxql/samples.h"

/* Fills empty samples from sorted points that lie within the buckets. */
TC_MUST_CHECK tc_status tc_ql_reduce(const tc_ql_plan *plan, const tc_ql_aggregation *aggregation,
                                     const tc_ql_points *points, const tc_ql_buckets *buckets,
                                     tc_ql_samples *samples);

#endif
