/* coverage: chooses among what the SDK says may be read of a stream (tc_stream_each_coverage).
 *
 * Grants overlap. A query with one bucket length needs the longest stretch at one resolution, and a
 * chart wants the finest at each time. Both choose by the grants alone, and then ask about decay.
 */
#ifndef TC_CLIENT_GATEWAY_SELECT_COVERAGE_H
#define TC_CLIENT_GATEWAY_SELECT_COVERAGE_H

#include "base/grid.h"
#include "base/vec.h"
#include "timecrypt.h"

#define TC_STAT_BIT(stat) (UINT32_C(1) << (stat))

/* A time that can be read in one way. */
typedef struct {
    tc_range times;
    tc_coarseness coarseness;
    tc_grid grid; /* the finest buckets; its period is zeroed for single points */
    int64_t points_from_ns;
    uint32_t stats; /* TC_STAT_BITs */
} tc_stretch;

typedef TC_VEC(tc_stretch) tc_stretches;

/* Whether any of the caller's grants covers the column. */
bool tc_select_may_read(tc_stream *stream, const char *column);

/* Whether any has single points, and so text. */
bool tc_select_may_read_text(tc_stream *stream);

/* The statistics of a column that any grant has. */
uint32_t tc_select_stats(tc_stream *stream, const char *column);

/* The longest unbroken stretch of a range that has these statistics of a column at one resolution,
 * and of those the finest. A NULL column asks for single points. TC_ERR_DENIED, with no message, if
 * no grant allows that at any time. */
TC_MUST_CHECK tc_status tc_select_longest(tc_stream *stream, const char *column, uint32_t stats,
                                          tc_range times, tc_stretch *longest);

/* Adds to a list, which is in order of time, all of a stretch that it does not have yet. Unless it
 * `cuts_buckets`, that is only whole buckets. */
TC_MUST_CHECK tc_status tc_select_claim(const tc_stretch *stretch, bool cuts_buckets,
                                        tc_stretches *claimed);

/* Shares out all of time in that way among the grants that have a statistic, the finest first, into
 * an empty list. */
TC_MUST_CHECK tc_status tc_select_finest(tc_stream *stream, const char *column, tc_stat stat,
                                         bool cuts_buckets, tc_stretches *finest);

/* Whether the points at a time may be read, but have decayed. If so, `left` says what is left. */
bool tc_select_decay(tc_stream *stream, int64_t time_ns, tc_stretch *left);

#endif
