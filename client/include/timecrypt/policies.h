/* Digests, retention and decay.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_POLICIES_H
#define TIMECRYPT_POLICIES_H

#include "timecrypt/streams.h"

#ifdef __cplusplus
extern "C" {
#endif

/* These have the server keep further sums for some columns, or with a count of 0 for every column,
 * present and future. Existing data is filled in. Only an owner may.
 *
 * Regression sums make slopes as cheap as means. A histogram has 1 to 128 equal bins over
 * [low, high), and one for each side beyond; a column uses the one that was added last. */
TC_API TC_MUST_CHECK tc_status tc_stream_add_regression(tc_stream *stream,
                                                        const char *const *columns,
                                                        size_t column_count);
TC_API TC_MUST_CHECK tc_status tc_stream_add_histogram(tc_stream *stream,
                                                       const char *const *columns,
                                                       size_t column_count, double low, double high,
                                                       uint32_t bins);

/* How long to keep points, and the statistics of windows, such as "30d"; NULL or "" is for ever,
 * and points cannot outlast windows. It leaves that of views as it is. Only an owner may set it,
 * and nothing is deleted before tc_stream_decay. */
TC_API TC_MUST_CHECK tc_status tc_stream_set_retention(tc_stream *stream, const char *points,
                                                       const char *windows);

/* As the handle last saw it; empty for "for ever". */
TC_API const char *tc_stream_points_retention(tc_stream *stream);
TC_API const char *tc_stream_windows_retention(tc_stream *stream);

/* Deletes what is past its retention, and has the server free the space. Afterwards that time
 * cannot be written to. An owner or a writer may. The streams of a table decay together. */
TC_API TC_MUST_CHECK tc_status tc_stream_decay(tc_stream *stream);

/* The same for many streams, at far less cost: thousands share each round trip and compaction. */
TC_API TC_MUST_CHECK tc_status tc_stream_decay_many(tc_stream *const *streams, size_t count,
                                                    tc_outcome_visitor *visit, void *context);

/* The times before which points, and windows, have decayed; TC_TIME_MIN for none. */
TC_API void tc_stream_decayed(tc_stream *stream, int64_t *points_ns, int64_t *windows_ns);

/* The earliest time that decay has left open to writes; TC_TIME_MIN if nothing has decayed. */
TC_API int64_t tc_stream_writable_from(tc_stream *stream);

/* Changes the lengths that are not NULL, and unlike tc_stream_set_retention leaves the others; "",
 * "ever" or "forever" is for ever. Points or windows that were kept for ever come to go with the
 * next coarser kind. Past `views` nothing of a time is left, and a stream that has nothing else is
 * deleted; that needs format 2, and does what tc_stream_upgrade does. */
TC_API TC_MUST_CHECK tc_status tc_stream_change_retention_many(
    tc_stream *const *streams, size_t count, const char *points, const char *windows,
    const char *views, tc_outcome_visitor *visit, void *context);

/* What that would return for one stream, as the handle last saw it. No server is involved. */
TC_API TC_MUST_CHECK tc_status tc_stream_check_retention_change(tc_stream *stream,
                                                                const char *points,
                                                                const char *windows,
                                                                const char *views);

TC_API const char *tc_stream_views_retention(tc_stream *stream);

#ifdef __cplusplus
}
#endif

#endif
