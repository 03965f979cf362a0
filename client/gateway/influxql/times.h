/* times: a statement's range of time, and the buckets of GROUP BY time(). */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_TIMES_H
#define TC_CLIENT_GATEWAY_INFLUXQL_TIMES_H

#include "base/grid.h"
#include "base/vec.h"
#include "client/gateway/influxql/syntax.h"

/* The SDK reads its own extremes as "wherever the data ends", which costs a round trip. */
#define TC_QL_ALL_TIME ((tc_range){TC_TIME_MIN + 2, TC_TIME_MAX - 1})

/* What now() and times without an offset mean. */
typedef struct {
    int64_t now_ns;
    const tc_zone *zone;
} tc_ql_clock;

/* Evaluates literals, now() and arithmetic on them, to nanoseconds. */
TC_MUST_CHECK tc_status tc_ql_time_of(tc_ql_clock clock, const tc_ql_expr *expr, int64_t *time_ns);

/* Takes the comparisons of time out of a condition, which may be or become NULL. */
TC_MUST_CHECK tc_status tc_ql_take_range(tc_ql_clock clock, tc_ql_expr **condition,
                                         tc_range *range);

/* Buckets start where the zone's clock, less the offset, is a multiple of the length since 1970. */
typedef struct {
    int64_t length_ns; /* 0 for one bucket */
    int64_t offset_ns; /* shorter than the length */
    const tc_zone *zone;
} tc_ql_interval;

typedef struct {
    TC_VEC(int64_t) borders; /* none, or one more than there are buckets */
    int64_t first_label_ns;  /* where the first bucket would start, had the range not cut it */
} tc_ql_buckets;

static inline size_t tc_ql_bucket_count(const tc_ql_buckets *buckets)
{
    return buckets->borders.count > 0 ? buckets->borders.count - 1 : 0;
}

static inline int64_t tc_ql_label(const tc_ql_buckets *buckets, size_t bucket)
{
    return bucket == 0 ? buckets->first_label_ns : buckets->borders.items[bucket];
}

/* Replaces the buckets with those of a range that is not empty: the interval's, or if `grid` is not
 * NULL, its cells. TC_ERR_LIMIT for more than `most`. */
TC_MUST_CHECK tc_status tc_ql_cut(const tc_ql_interval *interval, const tc_grid *grid,
                                  tc_range range, size_t most, tc_ql_buckets *buckets);

#endif
