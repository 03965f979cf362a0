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

/* The same, but a column that the stream lacks has no values, and is no error. That suits a stream
 * that a pattern matched, which may lose a column or be made anew at any time. */
TC_API TC_MUST_CHECK tc_status tc_scan_open_optional(tc_stream *stream, const char *const *columns,
                                                     size_t column_count, int64_t from_ns,
                                                     int64_t to_ns, tc_scan **scan);
TC_API size_t tc_scan_column_count(const tc_scan *scan);
TC_API const char *tc_scan_column_name(const tc_scan *scan, size_t index);

/* Gives the next row: one value for each column, TC_TYPE_NONE where it has no point, valid until
 * the next call. `*values` is NULL at the end. Kept duplicates come as rows with equal times. */
TC_API TC_MUST_CHECK tc_status tc_scan_next(tc_scan *scan, int64_t *time_ns,
                                            const tc_value **values);
TC_API void tc_scan_close(tc_scan *scan);

#ifdef __cplusplus
}
#endif

#endif
