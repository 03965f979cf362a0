/* query: what a query asks for. client/sdk/read/stream_query.h answers it for one stream. */
#ifndef TC_CLIENT_SDK_READ_QUERY_H
#define TC_CLIENT_SDK_READ_QUERY_H

#include "client/sdk/session/stream.h"

enum {
    TC_MAX_QUANTILES = 64
};

struct tc_query {
    tc_client *client;
    tc_stream_refs streams, optional;
    tc_map columns; /* none for all */
    uint64_t stats; /* a bit for each */
    double quantiles[TC_MAX_QUANTILES];
    size_t quantile_count;
    bool approximate, histogram, combine, skips_deleted, has_optional_columns;
    bool as_writer; /* build the answer from records that pass the writers' MAC, and never from sums
                     */
    tc_fill fill;
    tc_profile profile;
    char *group_by; /* "LABEL=", as names spell it; it implies `combine` */
    tc_range range;
    char *from_text, *to_text; /* in place of the range's ends */
    bool is_elapsed[2];        /* each end was given as "now" or "-7d" */
    bool has_every;
    tc_period every;         /* zeroed if there are borders */
    TC_VEC(int64_t) borders; /* in place of a length's; they span the range */
    tc_zone *zone;           /* NULL for each stream's own */
};

static inline bool tc_query_needs_bins(const tc_query *query)
{
    return query->histogram || (query->approximate && query->quantile_count > 0);
}

static inline bool tc_query_needs_values(const tc_query *query)
{
    return !query->approximate && query->quantile_count > 0;
}

/* Runs the query on its streams, and none of the optional ones. `stats` replace the default ones,
 * unless they are zero. */
TC_MUST_CHECK tc_status tc_query_run_streams(tc_query *query, uint64_t stats, tc_result **result);

/* Those of count, mean, min and max that every stream's grants allow; else whatever they allow. */
TC_MUST_CHECK tc_status tc_query_default_stats(const tc_query *query, uint64_t *stats);

/* The range, with any texts read in the query's zone or else this one. */
TC_MUST_CHECK tc_status tc_query_range(const tc_query *query, const tc_zone *stream_zone,
                                       tc_range *range);

#endif
