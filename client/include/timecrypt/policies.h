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
 * and points cannot outlast windows. Views are always kept. Only an owner may set it, and nothing
 * is deleted before tc_stream_decay. */
TC_API TC_MUST_CHECK tc_status tc_stream_set_retention(tc_stream *stream, const char *points,
                                                       const char *windows);

/* As the handle last saw it; empty for "for ever". */
TC_API const char *tc_stream_points_retention(tc_stream *stream);
TC_API const char *tc_stream_windows_retention(tc_stream *stream);

/* Deletes what is past its retention, and has the server free the space. Afterwards that time
 * cannot be written to. An owner or a writer may. */
TC_API TC_MUST_CHECK tc_status tc_stream_decay(tc_stream *stream);

/* Gets what tc_stream_decay would have returned, which tc_last_error() describes. Any status but
 * TC_OK that it returns ends the call with that status. */
typedef tc_status tc_decay_visitor(void *context, tc_stream *stream, tc_status outcome);

/* The same for many streams of one client, at far less cost: thousands of streams share each round
 * trip and each compaction. A stream that fails does not hold up the others. It visits each stream
 * once, in no particular order. If a visit ends the call, more streams may already have decayed. */
TC_API TC_MUST_CHECK tc_status tc_stream_decay_many(tc_stream *const *streams, size_t count,
                                                    tc_decay_visitor *visit, void *context);

/* The times before which points, and windows, have decayed; TC_TIME_MIN for none. */
TC_API void tc_stream_decayed(tc_stream *stream, int64_t *points_ns, int64_t *windows_ns);

/* The earliest time that decay has left open to writes; TC_TIME_MIN if nothing has decayed. */
TC_API int64_t tc_stream_writable_from(tc_stream *stream);

#ifdef __cplusplus
}
#endif

#endif
