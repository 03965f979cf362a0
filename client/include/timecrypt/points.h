/* Reading single points.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_POINTS_H
#define TIMECRYPT_POINTS_H

#include "timecrypt/streams.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tc_scan tc_scan;

/* Iterates over a range in rising time, in bounded memory. With a `column_count` of 0 it reads
 * every column. Each window comes from one snapshot; later windows may show later writes. */
TC_API TC_MUST_CHECK tc_status tc_scan_open(tc_stream *stream, const char *const *columns,
                                            size_t column_count, int64_t from_ns, int64_t to_ns,
                                            tc_scan **scan);

typedef enum tc_scan_option {
    /* A column that the stream lacks has no values, and is no error. That suits a stream that a
     * pattern matched, which may lose a column or be made anew at any time. */
    TC_SCAN_OPTIONAL_COLUMNS = 1,
    /* Rows have text too, which lasts until the next row. Where a column has both a number and a
     * text at one time, they come in two rows. */
    TC_SCAN_TEXT = 2,
} tc_scan_option;

/* The same with a sum of those. TC_ERR_INVALID for an option that this release does not know. */
TC_API TC_MUST_CHECK tc_status tc_scan_open_with(tc_stream *stream, const char *const *columns,
                                                 size_t column_count, int64_t from_ns,
                                                 int64_t to_ns, uint32_t options, tc_scan **scan);
TC_API size_t tc_scan_column_count(const tc_scan *scan);
TC_API const char *tc_scan_column_name(const tc_scan *scan, size_t index);

/* Gives the next row: one value for each column, TC_TYPE_NONE where it has no point, valid until
 * the next call. `*values` is NULL at the end. Kept duplicates come as rows with equal times. */
TC_API TC_MUST_CHECK tc_status tc_scan_next(tc_scan *scan, int64_t *time_ns,
                                            const tc_value **values);

/* Copies the next rows into arrays, many times faster than tc_scan_next, with which it may be
 * mixed. `times_ns` has room for `capacity` rows, and so have values[c] and types[c] for each
 * column c. A type is a tc_type. Where it is TC_TYPE_NONE the column has no point, and the value is
 * NaN. With NULL for `types`, integers become doubles.
 *
 * `*count` may be below the capacity at any time. It is 0 only at the end, and after a failure.
 * TC_ERR_INVALID for a capacity of 0, and for a scan with text. */
TC_API TC_MUST_CHECK tc_status tc_scan_next_many(tc_scan *scan, size_t capacity, int64_t *times_ns,
                                                 tc_scalar *const *values, uint8_t *const *types,
                                                 size_t *count);
TC_API void tc_scan_close(tc_scan *scan);

/* Reads the points of many columns of many streams at once. The streams of a table share their
 * reads, and all share the round trips. The client keeps up to 48 MiB of what it has decoded of
 * tables' newest windows, and uses that as long as the server's verified head still names it. */
typedef struct tc_bulk_read tc_bulk_read;

TC_API TC_MUST_CHECK tc_status tc_bulk_read_new(tc_client *client, tc_bulk_read **read);

/* Adds a range of one column. `context` goes to the visitor with its points. A column or a stream
 * that is gone has none, and time whose points have decayed is passed over. */
TC_API TC_MUST_CHECK tc_status tc_bulk_read_add(tc_bulk_read *read, tc_stream *stream,
                                                const char *column, int64_t from_ns, int64_t to_ns,
                                                void *context);

/* Narrows what was added last to `length_ns` at its start, and the same each `every_ns` later. */
TC_API TC_MUST_CHECK tc_status tc_bulk_read_narrow(tc_bulk_read *read, int64_t every_ns,
                                                   int64_t length_ns);

/* Takes some points of one range, in rising time, as doubles. They last until it returns. Any
 * status but TC_OK ends the read. It must not use the client. */
typedef tc_status tc_points_visitor(void *context, const int64_t *times_ns, const double *values,
                                    size_t count);

/* Each window comes from one snapshot. Afterwards the read is empty. */
TC_API TC_MUST_CHECK tc_status tc_bulk_read_run(tc_bulk_read *read, tc_points_visitor *visit);
TC_API void tc_bulk_read_free(tc_bulk_read *read);

/* Whether a window or a day that touches the range may have data of this column, as the handle last
 * saw the stream. No server is involved. */
TC_API bool tc_stream_may_have_points(tc_stream *stream, const char *column, int64_t from_ns,
                                      int64_t to_ns);

#ifdef __cplusplus
}
#endif

#endif
