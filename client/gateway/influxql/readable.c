#include "client/gateway/influxql/readable.h"

#include "client/gateway/select/coverage.h"
#include "client/gateway/select/points.h"

#include <stdio.h>

/* Past this, in 1684 and 2255, an end of a range is an open one that was rounded to a bucket. */
#define FAR_NS INT64_C(9000000000000000000)

static int64_t length_of(tc_period period)
{
    return tc_period_nominal_ns(period);
}

static uint64_t width_of(tc_range range)
{
    return tc_range_is_empty(range) ? 0 : (uint64_t)range.to - (uint64_t)range.from;
}

static void coarsen(tc_ql_readable *readable, tc_grid grid, int64_t until_ns)
{
    readable->grid =
        length_of(grid.period) > length_of(readable->grid.period) ? grid : readable->grid;
    readable->coarse_until_ns = TC_MAX(readable->coarse_until_ns, until_ns);
}

/* `aggregation` is NULL for points. */
static tc_status deny(tc_stream *stream, const tc_ql_aggregation *aggregation)
{
    if (aggregation != NULL) {
        return TC_FAIL(TC_ERR_DENIED, "%s: no grant allows the %s of %s", tc_stream_name(stream),
                       tc_stat_name((tc_stat)(31 - __builtin_clz(aggregation->stats))),
                       aggregation->field->text);
    }
    return TC_FAIL(TC_ERR_DENIED,
                   "%s: the query needs single points, and the grant has only statistics; "
                   "select one such as mean(), with no condition on a field",
                   tc_stream_name(stream));
}

static tc_status apply_grants(tc_stream *stream, const tc_ql_aggregation *aggregation,
                              tc_range asked, tc_ql_readable *readable)
{
    tc_stretch best;
    tc_status status =
        tc_select_longest(stream, aggregation != NULL ? aggregation->field->text : NULL,
                          aggregation != NULL ? aggregation->stats : 0, asked, &best);
    if (status != TC_OK) {
        return status == TC_ERR_DENIED ? deny(stream, aggregation) : status;
    }
    readable->is_granted |=
        width_of(best.times) < width_of(asked) || best.coarseness == TC_COARSE_BY_GRANT;
    readable->range = tc_range_clip(readable->range, best.times);
    if (best.coarseness == TC_COARSE_BY_GRANT) {
        coarsen(readable, best.grid, TC_TIME_MAX);
    }
    return TC_OK;
}

/* Decay costs an answer nothing where there never was data. */
static tc_status apply_decay(tc_stream *stream, bool as_points, tc_ql_readable *readable)
{
    tc_stretch left;
    tc_range data;
    if (readable->coarse_until_ns == TC_TIME_MAX ||
        !tc_select_decay(stream, readable->range.from, &left)) {
        return TC_OK;
    }
    TC_TRY(tc_select_extent(stream, &data));
    if (tc_range_is_empty(data) || data.from >= left.points_from_ns) {
        return TC_OK;
    }
    readable->is_decayed = true;
    if (as_points) {
        readable->range.from = left.points_from_ns;
        return TC_OK;
    }
    tc_select_decay(stream, TC_MAX(readable->range.from, data.from), &left);
    coarsen(readable, left.grid, left.points_from_ns);
    return TC_OK;
}

static tc_status apply_stream(const tc_ql_plan *plan, tc_stream *stream, tc_range asked,
                              bool as_points, tc_ql_readable *readable)
{
    if (tc_stream_access(stream) == TC_ACCESS_READER) {
        if (as_points) {
            TC_TRY(apply_grants(stream, NULL, asked, readable));
        }
        TC_EACH (aggregation, &plan->aggregations) {
            if (!as_points && tc_stream_has_column(stream, aggregation->field->text)) {
                TC_TRY(apply_grants(stream, aggregation, asked, readable));
            }
        }
    }
    TC_TRY(tc_budget_check(&plan->request->budget));
    return apply_decay(stream, as_points, readable);
}

/* Buckets need a start, which an open range takes from the data. */
static tc_status start_at_data(tc_ql_group group, tc_ql_readable *readable)
{
    int64_t first_ns = readable->range.to;
    for (size_t i = 0; i < group.count; i++) {
        tc_range data;
        const tc_ql_inner_rows *rows = group.series[i].rows;
        if (rows != NULL) {
            data = (tc_range){
                TC_MIN(rows->times_ns.items[0], rows->times_ns.items[rows->times_ns.count - 1]),
                TC_TIME_MAX};
        } else {
            TC_TRY(tc_select_extent(group.series[i].stream, &data));
        }
        first_ns = tc_range_is_empty(data) ? first_ns : TC_MIN(first_ns, data.from);
    }
    if (first_ns < readable->coarse_until_ns) {
        first_ns = tc_grid_start(&readable->grid, tc_grid_cell(&readable->grid, first_ns));
    }
    readable->range.from = TC_MAX(readable->range.from, first_ns);
    return TC_OK;
}

static const char *cause_of(const tc_ql_readable *readable)
{
    return !readable->is_decayed  ? "the grant"
           : readable->is_granted ? "the grant and decay"
                                  : "decay";
}

static tc_status explain(const tc_ql_plan *plan, const char *name, const tc_ql_readable *readable)
{
    tc_ql_reply *reply = &plan->request->reply;
    tc_range got = readable->range;
    char from[TC_TEXT_BYTES] = "the start", to[TC_TEXT_BYTES] = "the end", period[TC_TEXT_BYTES];
    char whole[2 * TC_TEXT_BYTES] = "";
    if (got.from <= TC_MAX(plan->range.from, -FAR_NS) && got.to >= TC_MIN(plan->range.to, FAR_NS)) {
        return TC_OK;
    }
    if (readable->grid.period.count > 0) {
        tc_period_format(readable->grid.period, period);
        snprintf(whole, sizeof whole, " in whole buckets of %s", period);
    }
    if (tc_range_is_empty(got)) {
        return tc_ql_reply_warn(reply, "%s: because of %s, none of the range can be read%s", name,
                                cause_of(readable), whole);
    }
    if (got.from > -FAR_NS) {
        tc_time_format(reply->zone, got.from, from);
    }
    if (got.to < FAR_NS) {
        tc_time_format(reply->zone, got.to, to);
    }
    return tc_ql_reply_warn(reply, "%s: because of %s, the answer covers only %s to %s%s", name,
                            cause_of(readable), from, to, whole);
}

tc_status tc_ql_readable_find(const tc_ql_plan *plan, tc_ql_group group, tc_range asked,
                              bool as_points, tc_ql_readable *readable)
{
    *readable = (tc_ql_readable){asked, .coarse_until_ns = TC_TIME_MIN};
    for (size_t i = 0; i < group.count; i++) {
        TC_TRY(group.series[i].stream != NULL
                   ? apply_stream(plan, group.series[i].stream, asked, as_points, readable)
                   : TC_OK);
    }
    if (!tc_range_is_empty(readable->range) && tc_ql_readable_is_coarse(readable)) {
        tc_range whole =
            tc_grid_times(&readable->grid, tc_grid_inside(&readable->grid, readable->range));
        readable->range.from = whole.from;
        readable->range.to =
            readable->range.to < readable->coarse_until_ns ? whole.to : readable->range.to;
    }
    TC_TRY(explain(plan, group.series->name.measurement, readable));
    bool needs_start = plan->interval.length_ns > 0 && asked.from == TC_QL_ALL_TIME.from;
    return needs_start && !tc_range_is_empty(readable->range) ? start_at_data(group, readable)
                                                              : TC_OK;
}

bool tc_ql_readable_equal(const tc_ql_readable *a, const tc_ql_readable *b)
{
    return a->range.from == b->range.from && a->range.to == b->range.to &&
           a->coarse_until_ns == b->coarse_until_ns &&
           tc_period_equal(a->grid.period, b->grid.period) &&
           (a->grid.period.count == 0 ||
            strcmp(tc_zone_name(a->grid.zone), tc_zone_name(b->grid.zone)) == 0);
}

tc_status tc_ql_readable_cut(const tc_ql_plan *plan, tc_ql_group group,
                             const tc_ql_readable *readable, tc_ql_buckets *buckets)
{
    const tc_ql_interval *interval = &plan->interval;
    size_t most = TC_MIN((size_t)TC_QL_MAX_BUCKETS, TC_QL_MAX_HELD / plan->aggregations.count);
    buckets->borders.count = 0;
    if (tc_range_is_empty(readable->range)) {
        return TC_OK;
    }
    bool is_coarse = tc_ql_readable_is_coarse(readable) && interval->length_ns > 0;
    bool fits = !is_coarse || interval->length_ns >= length_of(readable->grid.period);
    if (fits) {
        TC_TRY(tc_ql_cut(interval, NULL, readable->range, most, buckets));
    }
    TC_EACH (border, &buckets->borders) {
        fits = fits && (*border >= readable->coarse_until_ns ||
                        tc_grid_is_border(&readable->grid, *border));
    }
    if (interval->length_ns == 0 && plan->range.from == TC_QL_ALL_TIME.from) {
        buckets->first_label_ns = 0;
    }
    if (fits || !is_coarse) {
        return TC_OK;
    }
    char period[TC_TEXT_BYTES];
    tc_period_format(readable->grid.period, period);
    TC_TRY(tc_ql_cut(interval, &readable->grid, readable->range, most, buckets));
    return tc_ql_reply_warn(&plan->request->reply,
                            "%s: because of %s, the answer has buckets of %s in %s, and not those "
                            "of GROUP BY time()",
                            group.series->name.measurement, cause_of(readable), period,
                            tc_zone_name(readable->grid.zone));
}
