/* reduce: works out a term from points, by InfluxDB's definitions. */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_REDUCE_H
#define TC_CLIENT_GATEWAY_INFLUXQL_REDUCE_H

#include "client/gateway/influxql/track.h"

/* Fills an empty track from sorted points that lie within the buckets. */
TC_MUST_CHECK tc_status tc_ql_reduce(const tc_ql_plan *plan, const tc_ql_term *term,
                                     const tc_ql_points *points, const tc_ql_buckets *buckets,
                                     tc_ql_track *track);

#endif
