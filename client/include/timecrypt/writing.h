/* Writing points.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_WRITING_H
#define TIMECRYPT_WRITING_H

#include "timecrypt/streams.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A writer queues points for any number of streams, in any order of time. A point replaces what
 * is stored at the same time in the same column. */
typedef struct tc_writer tc_writer;
typedef struct tc_column tc_column;

TC_API TC_MUST_CHECK tc_status tc_writer_new(tc_client *client, tc_writer **writer);

/* How many points may be queued before an append writes them out; 1,048,576 by default, and for 0.
 * A queued point takes 17 bytes, and the queues' spare room at most three times that. */
TC_API void tc_writer_set_queue_limit(tc_writer *writer, size_t points);

/* Keeps all the points that share a time and a column, instead of the last. Append them one after
 * another, with no flush between: together they replace what was stored at that time. */
TC_API void tc_writer_set_keep_duplicates(tc_writer *writer, bool keep);

/* For loading files: compares every point with what is stored, so that the counts are exact.
 * Without it, a flush into the newest window is a cheap append and its points count as added. */
TC_API void tc_writer_set_bulk(tc_writer *writer, bool bulk);

/* Names a column to append to; the stream gains it with its first point. A name has 1 to 1024
 * bytes, and a stream at most 4096 columns. The writer owns the handle. */
TC_API TC_MUST_CHECK tc_status tc_writer_column(tc_writer *writer, tc_stream *stream,
                                                const char *name, tc_column **column);

/* Queue points. With a full queue they first write it out, and fail as tc_writer_flush does;
 * none of the call's points is then queued. */
TC_API TC_MUST_CHECK tc_status tc_column_append(tc_column *column, int64_t time_ns, double value);
TC_API TC_MUST_CHECK tc_status tc_column_append_int(tc_column *column, int64_t time_ns,
                                                    int64_t value);
TC_API TC_MUST_CHECK tc_status tc_column_append_many(tc_column *column, const int64_t *times_ns,
                                                     const double *values, size_t count);
TC_API TC_MUST_CHECK tc_status tc_column_append_many_ints(tc_column *column,
                                                          const int64_t *times_ns,
                                                          const int64_t *values, size_t count);

/* Gives the column a unit of measure of up to 64 bytes, such as "kWh", with the next points that
 * are written to it. It replaces any other, and converts nothing; "" is none. It is sealed as the
 * column's name is. A stream of format 1 has no units, and ignores this. */
TC_API TC_MUST_CHECK tc_status tc_column_set_unit(tc_column *column, const char *unit);

/* These store 1 or 0. */
TC_API TC_MUST_CHECK tc_status tc_column_append_bool(tc_column *column, int64_t time_ns,
                                                     bool value);
TC_API TC_MUST_CHECK tc_status tc_column_append_many_bools(tc_column *column,
                                                           const int64_t *times_ns,
                                                           const bool *values, size_t count);

/* A text has at most 1 MiB, and needs a stream of format 2. It replaces the column's
 * text at that time, and not its number. For the limits it counts as a point for each 7 bytes, and
 * in the writer's counts not at all. Only those who may read the points can read it. */
TC_API TC_MUST_CHECK tc_status tc_column_append_text(tc_column *column, int64_t time_ns,
                                                     const char *text);

/* Waits until every point appended so far is durable. A `timeout_ms` of 0 means the client's.
 *
 * On failure the points that are not known to be stored stay queued, and some may already be
 * stored: flushing again is safe. A flush is atomic for each window, not as a whole. */
TC_API TC_MUST_CHECK tc_status tc_writer_flush(tc_writer *writer, uint32_t timeout_ms);

/* Flushes, then declares the data complete: every day or month that has ended by the clock is
 * published to the streams' views. The writer stays usable. */
TC_API TC_MUST_CHECK tc_status tc_writer_finish(tc_writer *writer, uint32_t timeout_ms);

/* After a failed flush: why this stream's points are still queued, with a message for
 * tc_last_error(); TC_OK if none are. One stream's failure does not hold up the others. */
TC_API TC_MUST_CHECK tc_status tc_writer_check(tc_writer *writer, tc_stream *stream);

/* Drops the points queued for one stream, such as one that keeps failing. */
TC_API void tc_writer_discard(tc_writer *writer, tc_stream *stream);

/* What became of the points written so far. */
TC_API uint64_t tc_writer_added(const tc_writer *writer);
TC_API uint64_t tc_writer_changed(const tc_writer *writer);
TC_API uint64_t tc_writer_unchanged(const tc_writer *writer);

/* Discards whatever has not been flushed. */
TC_API void tc_writer_free(tc_writer *writer);

#ifdef __cplusplus
}
#endif

#endif
