/* summaries: answers sum_over_time and the like from the index, without reading the points.
 *
 * The ends of all steps' ranges cut time into segments, and a query gives each one's statistics. A
 * bucket of the index has its start and a PromQL range its end, so a point that lies on a border is
 * set apart. Where statistics cannot tell the exact answer, that segment's points are read. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_SUMMARIES_H
#define TC_CLIENT_GATEWAY_PROMQL_SUMMARIES_H

#include "client/gateway/promql/ranges.h"
#include "client/gateway/promql/readable.h"

/* The statistic that a grant must have. */
tc_stat tc_pq_summaries_stat(tc_pq_need need);

/* Whether the index is faster than the points for such ranges. */
bool tc_pq_summaries_pay(const tc_pq_ranges *ranges);

/* Adds a series to the vector for each source, all of which are readable in these stretches and
 * have the same column. */
TC_MUST_CHECK tc_status tc_pq_summaries_read(tc_client *client, const tc_pq_ranges *ranges,
                                             tc_pq_need need, const tc_stretches *stretches,
                                             const tc_pq_sources *sources, tc_pq_vector *vector);

#endif
