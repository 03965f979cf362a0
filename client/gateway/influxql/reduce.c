#include "client/gateway/influxql/reduce.h"

#include "base/number.h"

static double double_of(const tc_ql_sample *sample)
{
    return tc_value_to_double(sample->value);
}

/* Texts come after numbers. */
static int compare_values(tc_value a, tc_value b)
{
    bool a_is_text = a.type == TC_TYPE_TEXT, b_is_text = b.type == TC_TYPE_TEXT;
    return a_is_text != b_is_text ? TC_COMPARE(a_is_text, b_is_text)
           : a_is_text            ? strcmp(a.as.text, b.as.text)
                                  : tc_number_compare(a, b);
}

static bool counts_for(const tc_ql_aggregation *aggregation, tc_value value)
{
    return value.type != TC_TYPE_NONE &&
           (value.type != TC_TYPE_TEXT || tc_ql_takes_text(tc_ql_innermost(aggregation)));
}

static int by_rising_value(const void *one, const void *other)
{
    const tc_ql_sample *a = one, *b = other;
    int order = compare_values(a->value, b->value);
    return order != 0 ? order : TC_COMPARE(a->row, b->row);
}

static int by_falling_value(const void *one, const void *other)
{
    const tc_ql_sample *a = one, *b = other;
    int order = compare_values(b->value, a->value);
    return order != 0 ? order : TC_COMPARE(a->row, b->row);
}

static int by_time(const void *one, const void *other)
{
    const tc_ql_sample *a = one, *b = other;
    return a->time_ns != b->time_ns ? TC_COMPARE(a->time_ns, b->time_ns) : by_rising_value(a, b);
}

static int by_time_and_falling_value(const void *one, const void *other)
{
    const tc_ql_sample *a = one, *b = other;
    return a->time_ns != b->time_ns ? TC_COMPARE(a->time_ns, b->time_ns) : by_falling_value(a, b);
}

/* Ties go to the earlier point, and at one time to the greater value. */
static tc_ql_sample select_one(tc_ql_function function, const tc_ql_samples *in)
{
    const tc_ql_sample *best = in->items;
    TC_EACH (at, in) {
        int order = compare_values(at->value, best->value);
        bool is_better = function == TC_QL_MIN          ? order < 0
                         : function == TC_QL_MAX        ? order > 0
                         : at->time_ns == best->time_ns ? order > 0
                                                        : function == TC_QL_LAST;
        best = is_better ? at : best;
    }
    return *best;
}

static tc_value sum_of(const tc_ql_samples *in)
{
    tc_value sum = tc_value_int(0);
    TC_EACH (at, in) {
        sum = tc_ql_arithmetic(TC_QL_ADD, sum, at->value);
    }
    return sum;
}

static tc_value stddev_of(const tc_ql_samples *in)
{
    double mean = tc_value_to_double(sum_of(in)) / (double)in->count, squares = 0;
    TC_EACH (at, in) {
        squares += (double_of(at) - mean) * (double_of(at) - mean);
    }
    return in->count > 1 ? tc_value_double(sqrt(squares / (double)(in->count - 1))) : (tc_value){0};
}

static tc_value median_of(tc_ql_samples *in)
{
    TC_SORT(in, by_rising_value);
    double low = double_of(&in->items[(in->count - 1) / 2]);
    return tc_value_double(low + (double_of(&in->items[in->count / 2]) - low) / 2);
}

/* Leaves the earliest point of each value, and gives the commonest value. Of equally common ones
 * that is the earliest, or if none repeats, the least. */
static tc_value keep_distinct(tc_ql_samples *in)
{
    TC_SORT(in, by_rising_value);
    tc_ql_sample mode = in->items[0];
    size_t kept = 0, most = 1;
    for (size_t from = 0, to = 0; from < in->count; from = to) {
        tc_ql_sample first = in->items[from];
        while (to < in->count && compare_values(in->items[to].value, first.value) == 0) {
            to++;
        }
        if (to - from > most || (to - from == most && most > 1 && first.time_ns <= mode.time_ns)) {
            mode = first;
            most = to - from;
        }
        in->items[kept++] = first;
    }
    in->count = kept;
    return mode.value;
}

/* Leaves the best points, with at most one for each combination of the aggregation's tags. */
static tc_status keep_ranked(const tc_ql_aggregation *aggregation, tc_ql_samples *in)
{
    tc_map seen = {0};
    tc_buf tags = {0};
    tc_status status = TC_OK;
    size_t kept = 0;
    TC_SORT(in, aggregation->reduction.function == TC_QL_TOP ? by_falling_value : by_rising_value);
    for (size_t i = 0; i < in->count && kept < (size_t)aggregation->reduction.argument; i++) {
        const tc_ql_expr *key = aggregation->keys;
        size_t number = kept;
        tags.len = 0;
        for (size_t k = 0; k < aggregation->key_count; k++, key = key->next) {
            tc_buf_blob(&tags,
                        tc_bytes_text(tc_naming_tag(&in->items[i].row->series->name, key->text)));
        }
        TC_THEN(status, tc_buf_status(&tags));
        if (status == TC_OK && tags.len > 0) {
            status = tc_map_add(&seen, tc_buf_view(&tags), &number);
        }
        if (number == kept) {
            in->items[kept++] = in->items[i];
        }
    }
    in->count = kept;
    tc_map_free(&seen);
    tc_buf_free(&tags);
    return status;
}

static tc_value aggregate(tc_ql_function function, tc_ql_samples *in)
{
    switch (function) {
    case TC_QL_SUM:
        return sum_of(in);
    case TC_QL_MEAN:
        return tc_ql_arithmetic(TC_QL_DIVIDE, sum_of(in), tc_value_int((int64_t)in->count));
    case TC_QL_SPREAD:
        return tc_ql_arithmetic(TC_QL_SUBTRACT, select_one(TC_QL_MAX, in).value,
                                select_one(TC_QL_MIN, in).value);
    case TC_QL_STDDEV:
        return stddev_of(in);
    case TC_QL_MEDIAN:
        return median_of(in);
    case TC_QL_MODE:
        return keep_distinct(in);
    case TC_QL_COUNT_DISTINCT:
        keep_distinct(in);
        return tc_value_int((int64_t)in->count);
    default:
        return tc_value_int((int64_t)in->count);
    }
}

/* Replaces a bucket's points, of which there are some, with its results. */
static tc_status reduce_bucket(const tc_ql_aggregation *aggregation, tc_ql_samples *in)
{
    tc_ql_function function = aggregation->reduction.function;
    if (function == TC_QL_DISTINCT) {
        keep_distinct(in);
        TC_SORT(in, by_time);
    } else if (tc_ql_is_ranking(aggregation)) {
        TC_TRY(keep_ranked(aggregation, in));
        TC_SORT(in, function == TC_QL_TOP ? by_time_and_falling_value : by_time);
    } else if (function == TC_QL_PERCENTILE) {
        double rank = floor((double)in->count * aggregation->percent / 100 + 0.5);
        bool exists = rank >= 1 && rank <= (double)in->count;
        TC_SORT(in, by_rising_value);
        in->items[0] = in->items[exists ? (size_t)rank - 1 : 0];
        in->count = exists;
    } else if (function != TC_QL_POINTS) {
        in->items[0] = function >= TC_QL_MIN ? select_one(function, in)
                                             : (tc_ql_sample){.value = aggregate(function, in)};
        in->count = 1;
    }
    return TC_OK;
}

static double area_between(const tc_ql_sample *from, const tc_ql_sample *to, int64_t unit_ns)
{
    return 0.5 * (double_of(from) + double_of(to)) *
           ((double)((tc_i128)to->time_ns - from->time_ns) / (double)unit_ns);
}

/* By trapezia. A line that leaves a bucket is cut at its end, and all the rest of it counts for the
 * bucket of the next point. */
static tc_status integrate(const tc_ql_plan *plan, const tc_ql_aggregation *aggregation,
                           const tc_ql_points *points, const tc_ql_buckets *buckets,
                           tc_ql_samples *samples)
{
    tc_ql_sample last = {0};
    size_t bucket = 0;
    double area = 0;
    TC_EACH (row, &points->rows) {
        tc_ql_sample next = {row->time_ns, tc_ql_row_values(points, row)[aggregation->field->slot],
                             .row = row};
        int64_t end_ns = buckets->borders.items[bucket + 1];
        if (!counts_for(aggregation, next.value)) {
            continue;
        }
        if (last.row != NULL && next.time_ns >= end_ns) {
            double slope = (double_of(&next) - double_of(&last)) /
                           (double)((tc_i128)next.time_ns - last.time_ns);
            double rise = slope * (double)((tc_i128)end_ns - last.time_ns);
            tc_ql_sample cut = {end_ns, tc_value_double(double_of(&last) + rise), .row = row};
            area += area_between(&last, &cut, aggregation->reduction.argument);
            TC_TRY(TC_PUSH(samples, (tc_ql_sample){tc_ql_label(buckets, bucket),
                                                   .value = tc_value_double(area)}));
            area = 0;
            last = cut;
        }
        while (next.time_ns >= buckets->borders.items[bucket + 1]) {
            bucket++;
        }
        area += last.row != NULL ? area_between(&last, &next, aggregation->reduction.argument) : 0;
        last = next;
    }
    int64_t label_ns = plan->interval.length_ns > 0 ? tc_ql_label(buckets, bucket) : 0;
    return last.row != NULL && last.time_ns != label_ns
               ? TC_PUSH(samples, (tc_ql_sample){label_ns, .value = tc_value_double(area)})
               : TC_OK;
}

tc_status tc_ql_reduce(const tc_ql_plan *plan, const tc_ql_aggregation *aggregation,
                       const tc_ql_points *points, const tc_ql_buckets *buckets,
                       tc_ql_samples *samples)
{
    if (points->rows.count == 0) {
        return TC_OK;
    }
    if (aggregation->reduction.function == TC_QL_INTEGRAL) {
        return integrate(plan, aggregation, points, buckets, samples);
    }
    bool keeps_times = aggregation->reduction.function == TC_QL_POINTS ||
                       tc_ql_is_ranking(aggregation) || tc_ql_plan_selects_point(plan);
    const tc_ql_row *row = points->rows.items, *end = row + points->rows.count;
    tc_ql_samples in = {0};
    tc_status status = TC_OK;
    for (size_t bucket = 0; bucket < tc_ql_bucket_count(buckets) && status == TC_OK; bucket++) {
        for (in.count = 0; row < end && row->time_ns < buckets->borders.items[bucket + 1]; row++) {
            tc_ql_sample sample = {
                row->time_ns, tc_ql_row_values(points, row)[aggregation->field->slot], .row = row};
            if (status == TC_OK && counts_for(aggregation, sample.value)) {
                status = TC_PUSH(&in, sample);
            }
        }
        if (status == TC_OK && in.count > 0) {
            status = reduce_bucket(aggregation, &in);
        }
        TC_EACH (result, &in) {
            result->time_ns = keeps_times ? result->time_ns : tc_ql_label(buckets, bucket);
            TC_THEN(status, TC_PUSH(samples, *result));
        }
    }
    TC_VEC_FREE(&in);
    return status;
}
