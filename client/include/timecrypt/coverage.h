/* What the caller may read of a stream, and how finely.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_COVERAGE_H
#define TIMECRYPT_COVERAGE_H

#include "timecrypt/statistics.h"
#include "timecrypt/streams.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What one grant, or ownership, covers of a range of time. */
typedef struct tc_coverage tc_coverage;
typedef void tc_coverage_visitor(void *context, const tc_coverage *coverage);

/* Calls `visit` for each of the caller's grants that has this column, or with NULL any column, as
 * the handle last saw them. An owner or a writer has one, for everything. They may overlap. A grant
 * that lies outside the range is visited too, with an empty one. No server is involved. */
TC_API void tc_stream_each_coverage(tc_stream *stream, const char *column, int64_t from_ns,
                                    int64_t to_ns, tc_coverage_visitor *visit, void *context);

/* The part of the range that it covers; for a resolution grant, in whole buckets. */
TC_API void tc_coverage_range(const tc_coverage *coverage, int64_t *from_ns, int64_t *to_ns);

typedef enum tc_coarseness {
    TC_COARSE_NOWHERE = 0,  /* single points can be read in all of it */
    TC_COARSE_BY_GRANT = 1, /* only buckets can */
    TC_COARSE_BY_DECAY = 2, /* it starts in a time whose points have decayed */
} tc_coarseness;

TC_API tc_coarseness tc_coverage_coarseness(const tc_coverage *coverage);

/* The length of the shortest buckets that can be read at its start, such as "1d", in the stream's
 * zone; empty for single points. `border_ns` gets a time at which one of them starts. */
TC_API const char *tc_coverage_resolution(const tc_coverage *coverage, int64_t *border_ns);

/* The time from which single points can be read: TC_TIME_MAX under a resolution grant. */
TC_API int64_t tc_coverage_points_from(const tc_coverage *coverage);

/* Whether a query of its buckets can have this statistic. Finer grants that span it count too. */
TC_API bool tc_coverage_has_stat(const tc_coverage *coverage, tc_stat stat);

#ifdef __cplusplus
}
#endif

#endif
