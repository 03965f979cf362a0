#include "bench/load/checked_query.h"

#include "bench/walk.h"

#include <math.h>

/* From `low` to `high`, both included. */
static int64_t between(uint64_t *random, int64_t low, int64_t high)
{
    return low + (int64_t)(tc_splitmix(random) % (uint64_t)(high - low + 1));
}

static tc_range placed(uint64_t *random, int64_t length, int64_t end)
{
    length = TC_MIN(length, end);
    int64_t from = between(random, 0, end - length);
    return (tc_range){from, from + length};
}

static tc_range any_range(uint64_t *random, int64_t end)
{
    int64_t a = between(random, 0, end - 1), b = between(random, 0, end - 1);
    return (tc_range){TC_MIN(a, b), TC_MAX(a, b) + 1};
}

tc_load_kind tc_checked_query_draw_kind(const tc_load_options *options, uint64_t *random)
{
    uint64_t left = tc_splitmix(random) % options->total_weight;
    tc_load_kind kind = TC_LOAD_RECENT;
    while (left >= options->weights[kind]) {
        left -= options->weights[kind++];
    }
    return kind;
}

/* In nanoseconds from the origin. It stops at `end_ns`, since a failed write may lie beyond. */
static tc_range draw_range(tc_load_kind kind, int64_t window_ns, int64_t end_ns, uint64_t *random)
{
    int64_t windows = TC_MAX(end_ns / window_ns, 1);
    tc_range cells;
    switch (kind) {
    case TC_LOAD_RECENT:
        return (tc_range){TC_MAX(end_ns - window_ns, 0), end_ns};
    case TC_LOAD_SHORT:
        return placed(random, window_ns, end_ns);
    case TC_LOAD_LONG:
        return placed(random, between(random, end_ns - end_ns / 2, end_ns), end_ns);
    case TC_LOAD_ALIGNED:
        cells = any_range(random, windows);
        break;
    case TC_LOAD_BUCKETED:
        cells = placed(random, TC_LOAD_BUCKETS, windows);
        break;
    default:
        return any_range(random, end_ns);
    }
    return (tc_range){cells.from * window_ns, TC_MIN(cells.to * window_ns, end_ns)};
}

tc_checked_query tc_checked_query_draw(const tc_subject *subject, tc_load_kind kind,
                                       uint64_t *random)
{
    const tc_load_options *options = subject->options;
    tc_range range =
        draw_range(kind, options->window_ns, subject->points * options->interval_ns, random);
    return (tc_checked_query){kind,
                              {options->origin_ns + range.from, options->origin_ns + range.to}};
}

tc_status tc_checked_query_ask(tc_client *client, const tc_subject *subject,
                               const tc_checked_query *question, tc_result **result)
{
    tc_query *query;
    *result = NULL;
    TC_TRY(tc_query_new(client, &query));
    tc_status status = tc_query_add_stream(query, subject->stream);
    TC_THEN(status, tc_query_add_column(query, subject->column));
    TC_THEN(status, tc_query_set_range(query, question->times.from, question->times.to));
    TC_THEN(status, tc_query_add_stat(query, TC_STAT_COUNT));
    TC_THEN(status, tc_query_add_stat(query, TC_STAT_SUM));
    if (question->kind == TC_LOAD_MINMAX) {
        TC_THEN(status, tc_query_add_stat(query, TC_STAT_MIN));
        TC_THEN(status, tc_query_add_stat(query, TC_STAT_MAX));
    } else if (question->kind == TC_LOAD_BUCKETED) {
        TC_THEN(status, tc_query_set_every(query, subject->options->window));
    }
    TC_THEN(status, tc_query_run(query, result));
    tc_query_free(query);
    return status;
}

/* The place of the first point at or after a time. */
static int64_t place_at(const tc_subject *subject, int64_t time_ns)
{
    int64_t interval_ns = subject->options->interval_ns;
    return subject->first_place +
           (time_ns - subject->options->origin_ns + interval_ns - 1) / interval_ns;
}

/* NaN stands for no value. */
static tc_status expect(const tc_subject *subject, const tc_result *result, size_t row,
                        tc_stat stat, double expected)
{
    double got = tc_result_double(result, row, stat);
    if (got == expected || (isnan(got) && isnan(expected))) {
        return TC_OK;
    }
    char from[TC_TEXT_BYTES], to[TC_TEXT_BYTES];
    tc_time_format(tc_result_zone(result, row), tc_result_start(result, row), from);
    tc_time_format(tc_result_zone(result, row), tc_result_end(result, row), to);
    return TC_FAIL(TC_ERR_VERIFY,
                   "wrong answer: the %s of %s in %s from %s to %s is %.17g, not %.17g",
                   tc_stat_name(stat), subject->column, tc_stream_name(subject->stream), from, to,
                   got, expected);
}

static tc_status check_row(const tc_subject *subject, tc_load_kind kind, const tc_result *result,
                           size_t row)
{
    tc_range places = {place_at(subject, tc_result_start(result, row)),
                       place_at(subject, tc_result_end(result, row))};
    double sum = NAN, min = NAN, max = NAN;
    if (!tc_range_is_empty(places)) {
        sum = tc_generator_sum(subject->generator, places);
        if (kind == TC_LOAD_MINMAX) {
            tc_generator_min_max(subject->generator, places, &min, &max);
        }
    }
    TC_TRY(expect(subject, result, row, TC_STAT_COUNT, (double)(places.to - places.from)));
    TC_TRY(expect(subject, result, row, TC_STAT_SUM, sum));
    TC_TRY(expect(subject, result, row, TC_STAT_MIN, min));
    return expect(subject, result, row, TC_STAT_MAX, max);
}

tc_status tc_checked_query_check(const tc_subject *subject, const tc_checked_query *question,
                                 const tc_result *result)
{
    tc_range left = question->times;
    int64_t longest_ns =
        question->kind == TC_LOAD_BUCKETED ? subject->options->window_ns : left.to - left.from;
    size_t row = 0, rows = tc_result_row_count(result);
    for (; row < rows; row++) {
        int64_t end_ns = tc_result_end(result, row);
        if (tc_result_start(result, row) != left.from || end_ns <= left.from || end_ns > left.to ||
            end_ns - left.from > longest_ns) {
            break;
        }
        TC_TRY(check_row(subject, question->kind, result, row));
        left.from = end_ns;
    }
    return row == rows && tc_range_is_empty(left)
               ? TC_OK
               : TC_FAIL(TC_ERR_VERIFY,
                         "wrong answer: the buckets of a %s query of %s in %s do not "
                         "cover its range",
                         tc_load_kind_names[question->kind], subject->column,
                         tc_stream_name(subject->stream));
}
