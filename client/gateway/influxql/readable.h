/* readable: fits what a statement asks to what grants and decay leave readable, and has the reply
 * say wherever the two differ. */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_READABLE_H
#define TC_CLIENT_GATEWAY_INFLUXQL_READABLE_H

#include "client/gateway/influxql/plan.h"

typedef struct {
    tc_range range;
    /* Before `coarse_until_ns` only whole cells of the grid can be read. */
    tc_grid grid;
    int64_t coarse_until_ns;
    bool is_granted, is_decayed; /* why it is less than was asked */
} tc_ql_readable;

static inline bool tc_ql_readable_is_coarse(const tc_ql_readable *readable)
{
    return readable->range.from < readable->coarse_until_ns;
}

/* The part of `asked` in which all of a group can be read: as points, or else for the statistics of
 * the plan's aggregations. TC_ERR_DENIED if no grant allows that at any time. */
TC_MUST_CHECK tc_status tc_ql_readable_find(const tc_ql_plan *plan, tc_ql_group group,
                                            tc_range asked, bool as_points,
                                            tc_ql_readable *readable);

/* Whether the two have the same buckets. */
bool tc_ql_readable_equal(const tc_ql_readable *a, const tc_ql_readable *b);

/* The plan's buckets if they can be read, and otherwise the grid's. */
TC_MUST_CHECK tc_status tc_ql_readable_cut(const tc_ql_plan *plan, tc_ql_group group,
                                           const tc_ql_readable *readable, tc_ql_buckets *buckets);

#endif
