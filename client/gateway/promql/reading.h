/* reading: gets what one selector needs, from the points of its series or from the index. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_READING_H
#define TC_CLIENT_GATEWAY_PROMQL_READING_H

#include "client/gateway/promql/ranges.h"
#include "client/gateway/promql/selection.h"

typedef struct {
    const struct tc_pq_reading *reading;
    tc_pq_labels labels;
    tc_pq_samples samples;
} tc_pq_read_series;

/* Set all but the last member. It must not move. */
typedef struct tc_pq_reading {
    tc_pq_ranges ranges;
    tc_pq_need need;
    bool keeps_stale; /* a range leaves out the markers of a series' end */
    bool waits;       /* it keeps all samples, since it cannot reduce them yet */
    tc_pq_vector *vector;
    TC_VEC(tc_pq_read_series) series;
} tc_pq_reading;

/* Reads from the index where that is better, and adds the other series to a bulk read, which must
 * then be run with tc_pq_reading_take. */
TC_MUST_CHECK tc_status tc_pq_reading_start(tc_client *client, const tc_pq_sources *sources,
                                            tc_bulk_read *points, tc_pq_reading *reading);
tc_points_visitor tc_pq_reading_take;

/* Completes the vector, in order of its labels. */
TC_MUST_CHECK tc_status tc_pq_reading_finish(tc_pq_reading *reading);

/* Also for a zeroed one. It leaves the vector. */
void tc_pq_reading_free(tc_pq_reading *reading);

#endif
