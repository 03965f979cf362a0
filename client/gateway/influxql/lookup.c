#include "client/gateway/influxql/lookup.h"

#include "base/number.h"

typedef struct {
    const tc_ql_plan *plan;
    const tc_ql_group *groups;
    size_t group_count;
    int64_t lead;
    tc_query *query;
    tc_map streams;        /* by name */
    TC_VEC(size_t) owners; /* the group of each */
    tc_map columns;
} lookup;

static tc_status add_stats(tc_query *query, uint32_t stats)
{
    for (int stat = 0; stats >> stat != 0; stat++) {
        if (stats >> stat & 1) {
            TC_TRY(tc_query_add_stat(query, (tc_stat)stat));
        }
    }
    return TC_OK;
}

static tc_status add_stream(lookup *l, size_t group, tc_stream *stream)
{
    bool is_needed = false;
    TC_EACH (aggregation, &l->plan->aggregations) {
        if (aggregation->lead == l->lead &&
            tc_stream_has_column(stream, aggregation->field->text)) {
            is_needed = true;
            TC_TRY(tc_ql_add_key(&l->columns, aggregation->field->text));
            TC_TRY(tc_query_add_column(l->query, aggregation->field->text));
            TC_TRY(add_stats(l->query, aggregation->stats));
        }
    }
    if (!is_needed || tc_ql_has_key(&l->streams, tc_stream_name(stream))) {
        return TC_OK;
    }
    TC_TRY(tc_ql_add_key(&l->streams, tc_stream_name(stream)));
    TC_TRY(TC_PUSH(&l->owners, group));
    return tc_query_add_stream(l->query, stream);
}

static tc_status prepare(lookup *l)
{
    TC_TRY(tc_query_new(l->plan->request->services->client, &l->query));
    tc_query_set_skip_deleted(l->query, true);
    tc_query_set_optional_columns(l->query, true);
    for (size_t group = 0; group < l->group_count; group++) {
        for (size_t i = 0; i < l->groups[group].count; i++) {
            TC_TRY(tc_budget_check(&l->plan->request->budget));
            TC_TRY(add_stream(l, group, l->groups[group].series[i].stream));
        }
    }
    tc_query_set_combine(l->query, l->group_count == 1 && l->owners.count > 1);
    return TC_OK;
}

static tc_status run(const lookup *l, const int64_t *borders, size_t buckets, tc_result **result)
{
    TC_TRY(tc_budget_check(&l->plan->request->budget));
    TC_TRY(tc_query_set_borders(l->query, borders, buckets + 1));
    return tc_query_run(l->query, result);
}

static void release(lookup *l)
{
    tc_query_free(l->query);
    tc_map_free(&l->streams);
    tc_map_free(&l->columns);
    TC_VEC_FREE(&l->owners);
}

/* That of an aggregation that has just one. */
static tc_stat stat_of(const tc_ql_aggregation *aggregation)
{
    return (tc_stat)__builtin_ctz(aggregation->stats);
}

/* Whether the bucket has points. It may yet have no value, as one point has no deviation. */
static bool read_value(const tc_ql_aggregation *aggregation, const tc_result *result, size_t row,
                       tc_value *value)
{
    tc_ql_function function = aggregation->reduction.function;
    *value = tc_result_value(result, row, stat_of(aggregation));
    if (function == TC_QL_COUNT || function == TC_QL_STDDEV) {
        bool has_points = tc_value_to_double(*value) > 0;
        *value = function == TC_QL_STDDEV ? tc_result_value(result, row, TC_STAT_STDDEV) : *value;
        return has_points;
    }
    if (function == TC_QL_SPREAD) {
        *value =
            tc_ql_arithmetic(TC_QL_SUBTRACT, tc_result_value(result, row, TC_STAT_MAX), *value);
    }
    if (function == TC_QL_SUM && fabs(tc_value_to_double(*value)) >= 0x1p53) {
        char text[TC_TEXT_BYTES];
        tc_value exact;
        size_t len = tc_result_text(result, row, TC_STAT_SUM, text);
        *value = tc_number_parse(tc_bytes_at(text, len), '.', &exact) ? exact : *value;
    }
    return value->type != TC_TYPE_NONE;
}

/* Takes one column's rows, which are those of the buckets `slice`. */
static tc_status read_rows(const lookup *l, const tc_ql_aggregation *aggregation, const char *name,
                           const tc_result *result, size_t row, const tc_ql_buckets *buckets,
                           tc_range slice, tc_ql_samples *samples)
{
    tc_ql_function function = aggregation->reduction.function;
    bool has_time =
        tc_ql_plan_selects_point(l->plan) && (function == TC_QL_FIRST || function == TC_QL_LAST);
    bool any_unpublished = false, any_left_out = false;
    for (int64_t bucket = slice.from; bucket < slice.to; bucket++, row++) {
        tc_ql_sample sample = {tc_ql_label(buckets, (size_t)bucket),
                               .is_unpublished = tc_result_is_unpublished(result, row)};
        bool has_points = read_value(aggregation, result, row, &sample.value);
        if (has_points && has_time) {
            sample.time_ns = tc_result_time(result, row, stat_of(aggregation));
        }
        if (has_points || sample.is_unpublished) {
            TC_TRY(TC_PUSH(samples, sample));
        }
        any_unpublished |= sample.is_unpublished;
        any_left_out |= tc_result_left_out(result, row) > 0;
    }
    tc_ql_reply *reply = &l->plan->request->reply;
    if (any_unpublished) {
        TC_TRY(tc_ql_reply_warn(reply, "%s: buckets with data that is not yet published are null",
                                name));
    }
    return any_left_out
               ? tc_ql_reply_warn(
                     reply, "%s: values that are NaN, infinite or beyond 2^63 are left out", name)
               : TC_OK;
}

static tc_status read_result(const lookup *l, const tc_result *result, const tc_ql_buckets *buckets,
                             tc_range slice, tc_ql_samples *results)
{
    for (size_t row = 0; row < tc_result_row_count(result);
         row += (size_t)(slice.to - slice.from)) {
        size_t stream = tc_map_find(&l->streams, tc_bytes_text(tc_result_stream(result, row)));
        size_t group = l->group_count > 1 ? l->owners.items[stream] : 0;
        for (size_t i = 0; i < l->plan->aggregations.count; i++) {
            const tc_ql_aggregation *aggregation = &l->plan->aggregations.items[i];
            if (aggregation->lead == l->lead &&
                strcmp(aggregation->field->text, tc_result_column(result, row)) == 0) {
                TC_TRY(read_rows(l, aggregation, l->groups[group].series->name.measurement, result,
                                 row, buckets, slice,
                                 &results[group * l->plan->aggregations.count + i]));
            }
        }
    }
    return TC_OK;
}

tc_status tc_ql_look_up(const tc_ql_plan *plan, const tc_ql_group *groups, size_t group_count,
                        int64_t lead, const tc_ql_buckets *buckets, tc_ql_samples *results)
{
    lookup l = {plan, groups, group_count, .lead = lead};
    tc_status status = prepare(&l);
    size_t width = l.owners.count * l.columns.keys.count, count = tc_ql_bucket_count(buckets);
    for (size_t from = 0, to; status == TC_OK && width > 0 && from < count; from = to) {
        to = TC_MIN(count, from + TC_MAX(TC_QL_LOOKUP_ROWS / width, (size_t)1));
        tc_result *result = NULL;
        status = run(&l, buckets->borders.items + from, to - from, &result);
        TC_THEN(status,
                read_result(&l, result, buckets, (tc_range){(int64_t)from, (int64_t)to}, results));
        tc_result_free(result);
    }
    release(&l);
    return status;
}

/* ---- Locating a point ---- */

enum {
    SEARCH_BUCKETS = 16,
    FEW_POINTS = 2048
};

/* Gives the times of the first bucket with the best value, and says whether that is few enough. */
static bool narrow(const tc_result *result, tc_stat stat, tc_range *range)
{
    size_t best = 0;
    for (size_t row = 1; row < tc_result_row_count(result); row++) {
        tc_value value = tc_result_value(result, row, stat),
                 to_beat = tc_result_value(result, best, stat);
        if (value.type != TC_TYPE_NONE &&
            (to_beat.type == TC_TYPE_NONE ||
             tc_number_compare(value, to_beat) * (stat == TC_STAT_MAX ? 1 : -1) > 0)) {
            best = row;
        }
    }
    if (tc_result_row_count(result) == 0 ||
        tc_result_value(result, best, stat).type == TC_TYPE_NONE) {
        *range = (tc_range){0};
        return true;
    }
    range->from = tc_result_time(result, best, stat == TC_STAT_LAST ? stat : TC_STAT_FIRST);
    range->to = tc_result_time(result, best, stat == TC_STAT_FIRST ? stat : TC_STAT_LAST) + 1;
    return tc_result_double(result, best, TC_STAT_COUNT) <= FEW_POINTS ||
           (uint64_t)range->to - (uint64_t)range->from < SEARCH_BUCKETS;
}

tc_status tc_ql_locate(const tc_ql_plan *plan, tc_ql_group group, tc_range *range)
{
    lookup l = {plan, &group, .group_count = 1};
    tc_status status = prepare(&l);
    TC_THEN(status,
            add_stats(l.query, 1U << TC_STAT_COUNT | 1U << TC_STAT_FIRST | 1U << TC_STAT_LAST));
    bool done = l.owners.count == 0 || tc_range_is_empty(*range);
    /* The first step, of one bucket, finds where the data lies. */
    for (size_t count = 1; status == TC_OK && !done; count = SEARCH_BUCKETS) {
        int64_t borders[SEARCH_BUCKETS + 1];
        for (size_t i = 0; i <= count; i++) {
            borders[i] = (int64_t)(range->from + ((tc_i128)range->to - range->from) * (tc_i128)i /
                                                     (tc_i128)count);
        }
        tc_result *result = NULL;
        status = run(&l, borders, count, &result);
        done = status != TC_OK || narrow(result, stat_of(plan->aggregations.items), range);
        tc_result_free(result);
    }
    release(&l);
    return status;
}
