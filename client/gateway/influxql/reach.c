#include "client/gateway/influxql/reach.h"

#include <stdio.h>

/* Past this, in 1684 and 2255, an end of a range is an open one that was rounded to a bucket. */
#define FAR_NS INT64_C(9000000000000000000)

/* What one grant covers of a range. The period is zeroed for single points. */
typedef struct {
    tc_range range;
    tc_period period;
} offer;

typedef struct {
    tc_range asked;
    const char *field; /* NULL for points */
    uint32_t stats;
    TC_VEC(offer) offers;
    tc_status status;
} tender;

static int64_t length_of(tc_period period)
{
    return tc_period_nominal_ns(period);
}

static uint64_t width_of(tc_range range)
{
    return tc_range_is_empty(range) ? 0 : (uint64_t)range.to - (uint64_t)range.from;
}

static void take_offer(void *context, const tc_permit *permit)
{
    tender *t = context;
    const char *resolution = tc_permit_resolution(permit);
    offer made = {.range = t->asked};
    if (resolution[0] != '\0') {
        bool serves = t->field != NULL && tc_permit_has_column(permit, t->field);
        for (int stat = 0; t->stats >> stat != 0; stat++) {
            serves = serves && (!(t->stats >> stat & 1) || tc_permit_has_stat(permit, stat));
        }
        if (!serves) {
            return;
        }
        TC_THEN(t->status, tc_period_parse(resolution, &made.period));
    }
    tc_permit_clip(permit, &made.range.from, &made.range.to);
    TC_THEN(t->status, TC_PUSH(&t->offers, made));
}

static int compare_offers(const void *one, const void *other)
{
    const offer *a = one, *b = other;
    int order = TC_COMPARE(length_of(a->period), length_of(b->period));
    return order != 0 ? order : TC_COMPARE(a->range.from, b->range.from);
}

/* The longest unbroken stretch at one resolution, and of those the finest. */
static offer best_offer(tender *t)
{
    TC_SORT(&t->offers, compare_offers);
    offer best = t->offers.items[0], run = best;
    TC_EACH (next, &t->offers) {
        if (tc_period_equal(next->period, run.period) && next->range.from <= run.range.to) {
            run.range.to = TC_MAX(run.range.to, next->range.to);
        } else {
            run = *next;
        }
        best = width_of(run.range) > width_of(best.range) ? run : best;
    }
    return best;
}

static void coarsen(tc_ql_reach *reach, tc_grid grid, int64_t until_ns)
{
    reach->grid = length_of(grid.period) > length_of(reach->grid.period) ? grid : reach->grid;
    reach->coarse_until_ns = TC_MAX(reach->coarse_until_ns, until_ns);
}

/* `term` is NULL for points. */
static tc_status apply_grants(tc_stream *stream, const tc_ql_term *term, tc_range asked,
                              tc_ql_reach *reach)
{
    tender t = {asked, term != NULL ? term->field->text : NULL,
                .stats = term != NULL ? term->stats : 0};
    tc_stream_each_permit(stream, take_offer, &t);
    if (t.status == TC_OK && t.offers.count > 0) {
        offer best = best_offer(&t);
        reach->is_granted |= width_of(best.range) < width_of(asked) || best.period.count > 0;
        reach->range = tc_range_clip(reach->range, best.range);
        if (best.period.count > 0) {
            coarsen(reach, (tc_grid){best.period, best.range.from, tc_stream_zone(stream)},
                    TC_TIME_MAX);
        }
    } else if (t.status == TC_OK && term != NULL) {
        t.status =
            TC_FAIL(TC_ERR_DENIED, "%s: no grant allows the %s of %s", tc_stream_name(stream),
                    tc_stat_name((tc_stat)(31 - __builtin_clz(term->stats))), t.field);
    } else if (t.status == TC_OK) {
        t.status = TC_FAIL(TC_ERR_DENIED,
                           "%s: the query needs single points, and the grant has only statistics; "
                           "select one such as mean(), with no condition on a field",
                           tc_stream_name(stream));
    }
    TC_VEC_FREE(&t.offers);
    return t.status;
}

static tc_status apply_decay(tc_stream *stream, bool as_points, tc_ql_reach *reach)
{
    int64_t points_ns, windows_ns;
    tc_range data;
    tc_stream_decayed(stream, &points_ns, &windows_ns);
    /* A granted view is never decayed. */
    if (reach->range.from >= points_ns || reach->coarse_until_ns == TC_TIME_MAX) {
        return TC_OK;
    }
    TC_TRY(tc_stream_extent(stream, &data.from, &data.to));
    if (tc_range_is_empty(data) || data.from >= points_ns) {
        return TC_OK;
    }
    reach->is_decayed = true;
    if (as_points) {
        reach->range.from = points_ns;
        return TC_OK;
    }
    tc_grid grid = {.origin_ns = points_ns, .zone = tc_stream_zone(stream)};
    TC_TRY(tc_period_parse(tc_stream_window(stream), &grid.period));
    coarsen(reach, grid, points_ns);
    if (TC_MAX(reach->range.from, data.from) < windows_ns) {
        grid.period = (tc_period){TC_UNIT_DAYS, 1};
        coarsen(reach, grid, points_ns);
    }
    return TC_OK;
}

static tc_status apply_stream(const tc_ql_plan *plan, tc_stream *stream, tc_range asked,
                              bool as_points, tc_ql_reach *reach)
{
    if (tc_stream_access(stream) == TC_ACCESS_READER) {
        TC_TRY(as_points ? apply_grants(stream, NULL, asked, reach) : TC_OK);
        TC_EACH (term, &plan->terms) {
            TC_TRY(!as_points && tc_ql_has_field(stream, term->field->text)
                       ? apply_grants(stream, term, asked, reach)
                       : TC_OK);
        }
    }
    TC_TRY(tc_ql_check_time(plan->request));
    return apply_decay(stream, as_points, reach);
}

/* Buckets need a start, which an open range takes from the data. */
static tc_status start_at_data(tc_ql_group group, tc_ql_reach *reach)
{
    int64_t first_ns = reach->range.to;
    for (size_t i = 0; i < group.count; i++) {
        tc_range data;
        TC_TRY(tc_stream_extent(group.series[i].stream, &data.from, &data.to));
        first_ns = tc_range_is_empty(data) ? first_ns : TC_MIN(first_ns, data.from);
    }
    if (first_ns < reach->coarse_until_ns) {
        first_ns = tc_grid_start(&reach->grid, tc_grid_cell(&reach->grid, first_ns));
    }
    reach->range.from = TC_MAX(reach->range.from, first_ns);
    return TC_OK;
}

static const char *cause_of(const tc_ql_reach *reach)
{
    return !reach->is_decayed ? "the grant" : reach->is_granted ? "the grant and decay" : "decay";
}

static tc_status explain(const tc_ql_plan *plan, const char *name, const tc_ql_reach *reach)
{
    tc_ql_reply *reply = &plan->request->reply;
    tc_range got = reach->range;
    char from[TC_TEXT_BYTES] = "the start", to[TC_TEXT_BYTES] = "the end", period[TC_TEXT_BYTES];
    char whole[2 * TC_TEXT_BYTES] = "";
    if (got.from <= TC_MAX(plan->range.from, -FAR_NS) && got.to >= TC_MIN(plan->range.to, FAR_NS)) {
        return TC_OK;
    }
    if (reach->grid.period.count > 0) {
        tc_period_format(reach->grid.period, period);
        snprintf(whole, sizeof whole, " in whole buckets of %s", period);
    }
    if (tc_range_is_empty(got)) {
        return tc_ql_reply_warn(reply, "%s: because of %s, none of the range can be read%s", name,
                                cause_of(reach), whole);
    }
    if (got.from > -FAR_NS) {
        tc_time_format(reply->zone, got.from, from);
    }
    if (got.to < FAR_NS) {
        tc_time_format(reply->zone, got.to, to);
    }
    return tc_ql_reply_warn(reply, "%s: because of %s, the answer covers only %s to %s%s", name,
                            cause_of(reach), from, to, whole);
}

tc_status tc_ql_reach_find(const tc_ql_plan *plan, tc_ql_group group, tc_range asked,
                           bool as_points, tc_ql_reach *reach)
{
    *reach = (tc_ql_reach){asked, .coarse_until_ns = TC_TIME_MIN};
    for (size_t i = 0; i < group.count; i++) {
        TC_TRY(apply_stream(plan, group.series[i].stream, asked, as_points, reach));
    }
    if (!tc_range_is_empty(reach->range) && tc_ql_reach_is_coarse(reach)) {
        tc_range whole = tc_grid_times(&reach->grid, tc_grid_inside(&reach->grid, reach->range));
        reach->range.from = whole.from;
        reach->range.to = reach->range.to < reach->coarse_until_ns ? whole.to : reach->range.to;
    }
    TC_TRY(explain(plan, group.series->name.measurement, reach));
    bool needs_start = plan->interval.length_ns > 0 && asked.from == TC_QL_ALL_TIME.from;
    return needs_start && !tc_range_is_empty(reach->range) ? start_at_data(group, reach) : TC_OK;
}

bool tc_ql_reach_equal(const tc_ql_reach *a, const tc_ql_reach *b)
{
    return a->range.from == b->range.from && a->range.to == b->range.to &&
           a->coarse_until_ns == b->coarse_until_ns &&
           tc_period_equal(a->grid.period, b->grid.period) &&
           (a->grid.period.count == 0 ||
            strcmp(tc_zone_name(a->grid.zone), tc_zone_name(b->grid.zone)) == 0);
}

tc_status tc_ql_reach_cut(const tc_ql_plan *plan, tc_ql_group group, const tc_ql_reach *reach,
                          tc_ql_buckets *buckets)
{
    const tc_ql_interval *interval = &plan->interval;
    size_t most = TC_MIN((size_t)TC_QL_MAX_BUCKETS, TC_QL_MAX_HELD / plan->terms.count);
    buckets->borders.count = 0;
    if (tc_range_is_empty(reach->range)) {
        return TC_OK;
    }
    bool is_coarse = tc_ql_reach_is_coarse(reach) && interval->length_ns > 0;
    bool fits = !is_coarse || interval->length_ns >= length_of(reach->grid.period);
    TC_TRY(fits ? tc_ql_cut(interval, NULL, reach->range, most, buckets) : TC_OK);
    TC_EACH (border, &buckets->borders) {
        fits =
            fits && (*border >= reach->coarse_until_ns || tc_grid_is_border(&reach->grid, *border));
    }
    if (interval->length_ns == 0 && plan->range.from == TC_QL_ALL_TIME.from) {
        buckets->first_label_ns = 0;
    }
    if (fits || !is_coarse) {
        return TC_OK;
    }
    char period[TC_TEXT_BYTES];
    tc_period_format(reach->grid.period, period);
    TC_TRY(tc_ql_cut(interval, &reach->grid, reach->range, most, buckets));
    return tc_ql_reply_warn(&plan->request->reply,
                            "%s: because of %s, the answer has buckets of %s in %s, and not those "
                            "of GROUP BY time()",
                            group.series->name.measurement, cause_of(reach), period,
                            tc_zone_name(reach->grid.zone));
}
