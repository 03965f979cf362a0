/* samples: the results of one aggregation for one group, and what is done to them after the
 * reduction. */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_SAMPLES_H
#define TC_CLIENT_GATEWAY_INFLUXQL_SAMPLES_H

#include "client/gateway/influxql/points.h"

typedef struct {
    int64_t time_ns;
    tc_value value;
    const tc_ql_row *row; /* the point that was selected, if it was read */
    bool is_unpublished;
} tc_ql_sample;

typedef TC_VEC(tc_ql_sample) tc_ql_samples;

/* Takes a samples in rising time, with samples only for the buckets that have points. It leaves it
 * filled, transformed, and in the statement's order. */
TC_MUST_CHECK tc_status tc_ql_samples_finish(const tc_ql_plan *plan,
                                             const tc_ql_aggregation *aggregation,
                                             const tc_ql_buckets *buckets, tc_ql_samples *samples);

#endif
