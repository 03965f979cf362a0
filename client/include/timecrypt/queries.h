/* Statistics over ranges of time.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_QUERIES_H
#define TIMECRYPT_QUERIES_H

#include "timecrypt/statistics.h"
#include "timecrypt/streams.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tc_query tc_query;
typedef struct tc_result tc_result;

/* By default a query has one bucket from the first point to the last, for every column, with
 * count, mean, min and max; or for as much of that as the caller's grants allow. Whatever it names
 * beyond them is TC_ERR_DENIED. It can be changed and run again. */
TC_API TC_MUST_CHECK tc_status tc_query_new(tc_client *client, tc_query **query);
TC_API TC_MUST_CHECK tc_status tc_query_add_stream(tc_query *query, tc_stream *stream);

/* Adds a stream that is left out if the query would fail with it, as a stranger's should be. It has
 * no say in the default statistics, unless all are optional. If none can answer, the query fails.
 */
TC_API TC_MUST_CHECK tc_status tc_query_add_optional_stream(tc_query *query, tc_stream *stream);

/* A stream that lacks the column has no rows for it. If all lack it, the query is invalid. */
TC_API TC_MUST_CHECK tc_status tc_query_add_column(tc_query *query, const char *name);
TC_API TC_MUST_CHECK tc_status tc_query_add_stat(tc_query *query, tc_stat stat);

/* TC_TIME_MIN and TC_TIME_MAX stand for the first and the last data. Any other end clips the
 * bucket that it cuts. */
TC_API TC_MUST_CHECK tc_status tc_query_set_range(tc_query *query, int64_t from_ns, int64_t to_ns);

/* The same with ends as tc_time_parse reads them, in the query's zone or else each stream's.
 * NULL stands for the first or the last data. Under a resolution grant, "now" and times such as
 * "-7d" are rounded inward to its buckets. */
TC_API TC_MUST_CHECK tc_status tc_query_set_range_text(tc_query *query, const char *from,
                                                       const char *to);

/* The bucket length: a number and one of ns, us, ms, s, m, h, d, w, mo, y. From d up they follow
 * the calendar, with weeks from Monday. Shorter ones are elapsed time from the midnight before
 * the range, or follow a resolution reader's buckets. NULL means one bucket. */
TC_API TC_MUST_CHECK tc_status tc_query_set_every(tc_query *query, const char *every);

/* Sets the range and the buckets at once: one between each of these times and the next. They must
 * rise, and lie strictly between TC_TIME_MIN and TC_TIME_MAX. A later range or length drops them.
 * Even a single such bucket is marked, and does not fail, if it is unpublished. */
TC_API TC_MUST_CHECK tc_status tc_query_set_borders(tc_query *query, const int64_t *borders_ns,
                                                    size_t count);

/* The zone of the buckets. NULL means each stream's own. */
TC_API TC_MUST_CHECK tc_status tc_query_set_zone(tc_query *query, const char *zone);

/* Adds a quantile, from 0 to 1, interpolated at (n - 1) * fraction. At most 64. They are exact,
 * from at most 67,108,864 points in all, unless they are set to be approximate, from histograms. */
TC_API TC_MUST_CHECK tc_status tc_query_add_quantile(tc_query *query, double fraction);
TC_API void tc_query_set_approximate(tc_query *query, bool approximate);

/* Gives each row its histogram. */
TC_API void tc_query_set_histogram(tc_query *query, bool histogram);

/* What a bucket without points shows, apart from its count. */
typedef enum tc_fill {
    TC_FILL_NONE = 0,
    TC_FILL_PREVIOUS = 1, /* the values of the last bucket with points */
    TC_FILL_LINEAR = 2,   /* between that and the next */
} tc_fill;

TC_API TC_MUST_CHECK tc_status tc_query_set_fill(tc_query *query, tc_fill fill);

/* Pools all streams' points, giving one row for each column name and bucket, under the stream name
 * "combined". Increases add up. Streams in different zones need tc_query_set_zone. */
TC_API void tc_query_set_combine(tc_query *query, bool combine);

/* The same for each value of a label, under the stream name "LABEL=VALUE". Streams without the
 * label have the empty value. NULL pools nothing. */
TC_API TC_MUST_CHECK tc_status tc_query_set_group_by(tc_query *query, const char *label);

typedef enum tc_profile {
    TC_PROFILE_NONE = 0,
    TC_PROFILE_HOUR = 1,    /* 0 to 23 */
    TC_PROFILE_WEEKDAY = 2, /* 1 for Monday, to 7 */
    TC_PROFILE_MONTH = 3,   /* 1 to 12 */
} tc_profile;

/* Pools the range by a part of local time, giving a row for each of its values. It sets the buckets
 * to hours, days or months, which count towards the limit on rows; a later length or borders drop
 * it. Each row starts and ends where the range does, and none is filled. */
TC_API TC_MUST_CHECK tc_status tc_query_set_profile(tc_query *query, tc_profile profile);

/* Leaves out the streams that have been deleted, as suits those that a pattern matched. If all have
 * been, the result has no rows. */
TC_API void tc_query_set_skip_deleted(tc_query *query, bool skip);

/* Makes it no error that every stream lacks a column. */
TC_API void tc_query_set_optional_columns(tc_query *query, bool optional);

/* Runs the query on one snapshot of each stream. A result has at most 4,194,304 rows. */
TC_API TC_MUST_CHECK tc_status tc_query_run(tc_query *query, tc_result **result);
TC_API void tc_query_free(tc_query *query);

/* One row for each stream, column and bucket, sorted in that order. `row` must be below the
 * count. What these return lives as long as the result. */
TC_API size_t tc_result_row_count(const tc_result *result);
TC_API const char *tc_result_stream(const tc_result *result, size_t row);
TC_API const char *tc_result_column(const tc_result *result, size_t row);
TC_API const tc_zone *tc_result_zone(const tc_result *result, size_t row);
/* Both are TC_TIME_MIN in the one row of a stream without points, if no range was given. */
TC_API int64_t tc_result_start(const tc_result *result, size_t row);
TC_API int64_t tc_result_end(const tc_result *result, size_t row);

/* The hour, weekday or month of a profile's row; otherwise -1. */
TC_API int tc_result_profile_part(const tc_result *result, size_t row);

/* A statistic; TC_TYPE_NONE if it is undefined or was not asked for. Min, max, first and last are
 * stored values. Sums, means and variances are the doubles nearest to the exact answer. */
TC_API tc_value tc_result_value(const tc_result *result, size_t row, tc_stat stat);

/* The same as a double; NaN for TC_TYPE_NONE. */
TC_API double tc_result_double(const tc_result *result, size_t row, tc_stat stat);

/* The same as text, in which a sum keeps all its digits. Returns the length. */
TC_API size_t tc_result_text(const tc_result *result, size_t row, tc_stat stat,
                             char text[TC_TEXT_BYTES]);

/* The time of the point that is the bucket's own first or last; TC_TIME_MAX if there is none, or
 * for any other statistic. Of combined points at one time, the greatest is both first and last. */
TC_API int64_t tc_result_time(const tc_result *result, size_t row, tc_stat stat);

/* Whether the statistic was asked for, or is one of the default ones. */
TC_API bool tc_result_has_stat(const tc_result *result, tc_stat stat);

/* The quantile that was added as number `index`, from 0; NaN if it is undefined. The true one lies
 * in [*low, *high]. Either pointer may be NULL. */
TC_API double tc_result_quantile(const tc_result *result, size_t row, size_t index, double *low,
                                 double *high);

/* A row's histogram: the count of values in [*low, *high). The outer bins reach to infinity. Either
 * pointer may be NULL. */
TC_API size_t tc_result_bin_count(const tc_result *result, size_t row);
TC_API uint64_t tc_result_bin(const tc_result *result, size_t row, size_t bin, double *low,
                              double *high);

/* Whether the bucket has data that is not yet published to a resolution reader. It then has no
 * values at all. A query of one bucket fails with TC_ERR_INCOMPLETE instead. */
TC_API bool tc_result_is_unpublished(const tc_result *result, size_t row);

/* Whether the increase has no value because that needs the points, as it does where one is
 * negative, and they have decayed or may not be read. */
TC_API bool tc_result_lacks_increase(const tc_result *result, size_t row);

/* With the increase: the time of a point near zero after which the counter was back at its level,
 * so that a false reading has probably added its whole value. TC_TIME_MAX if none was found. */
TC_API int64_t tc_result_undone_reset(const tc_result *result, size_t row);

/* How many points the statistics leave out: NaN, infinities and magnitudes above 2^63. */
TC_API uint64_t tc_result_left_out(const tc_result *result, size_t row);

/* The rest of the rows that have the same stream and column as this one, counting it. */
TC_API size_t tc_result_series_length(const tc_result *result, size_t row);

/* These copy rows [first, first + count) into arrays, as the functions for one row give them. Types
 * are as in tc_scan_next_many. Rows past the last are TC_ERR_INVALID. */
TC_API TC_MUST_CHECK tc_status tc_result_copy_times(const tc_result *result, size_t first,
                                                    size_t count, int64_t *starts_ns,
                                                    int64_t *ends_ns);
TC_API TC_MUST_CHECK tc_status tc_result_copy_values(const tc_result *result, size_t first,
                                                     size_t count, tc_stat stat, tc_scalar *values,
                                                     uint8_t *types);

/* As tc_result_time. */
TC_API TC_MUST_CHECK tc_status tc_result_copy_point_times(const tc_result *result, size_t first,
                                                          size_t count, tc_stat stat,
                                                          int64_t *times_ns);

/* `lows` and `highs` may be NULL. */
TC_API TC_MUST_CHECK tc_status tc_result_copy_quantiles(const tc_result *result, size_t first,
                                                        size_t count, size_t index, double *values,
                                                        double *lows, double *highs);

/* What is special about each row, as a sum of these. */
typedef enum tc_row_mark {
    TC_ROW_UNPUBLISHED = 1,
    TC_ROW_LACKS_INCREASE = 2,
    TC_ROW_UNDONE_RESET = 4,
    TC_ROW_LEAVES_OUT = 8,
} tc_row_mark;

TC_API TC_MUST_CHECK tc_status tc_result_copy_marks(const tc_result *result, size_t first,
                                                    size_t count, uint32_t *marks);

/* The optional streams that were left out, each as a line of text. An index past the last gives "".
 */
TC_API size_t tc_result_omission_count(const tc_result *result);
TC_API const char *tc_result_omission(const tc_result *result, size_t index);

TC_API void tc_result_free(tc_result *result);

#ifdef __cplusplus
}
#endif

#endif
