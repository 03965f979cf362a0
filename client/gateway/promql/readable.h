/* readable: how finely a series can be read at each time, and the warnings about the rest. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_READABLE_H
#define TC_CLIENT_GATEWAY_PROMQL_READABLE_H

#include "client/gateway/promql/selection.h"
#include "client/gateway/select/coverage.h"

static inline bool tc_pq_is_coarse(const tc_stretch *stretch)
{
    return stretch->coarseness != TC_COARSE_NOWHERE;
}

/* Replaces `stretches` with the parts of these times in which the series may have data and has a
 * statistic, in order. It warns of data in the rest. */
TC_MUST_CHECK tc_status tc_pq_readable_find(const tc_pq_source *source, tc_stat stat,
                                            tc_range times, tc_pq_account *account,
                                            tc_stretches *stretches);

/* Warns that a coarse stretch has only buckets, and what follows from that. */
TC_MUST_CHECK tc_status tc_pq_readable_warn(const tc_pq_source *source, const tc_stretch *stretch,
                                            const char *consequence, tc_pq_account *account);

#endif
