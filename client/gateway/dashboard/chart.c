/* chart: answers for one column in one range, with buckets or points, totals and axis marks. */
#include "base/civil.h"
#include "base/number.h"
#include "base/zone.h"
#include "client/gateway/dashboard/members.h"
#include "client/gateway/dashboard/parts.h"
#include "client/gateway/dashboard/steps.h"
#include "client/gateway/dashboard/streams.h"
#include "client/gateway/dashboard/totals.h"
#include "client/gateway/dashboard/view.h"
#include "client/gateway/select/points.h"
#include "client/gateway/select/streams.h"

enum {
    DEFAULT_BUCKETS = 800,
    BUCKETS_PER_TICK = 64,
    LEAST_TICKS = 5
};

typedef struct {
    tc_parts parts;
    const tc_zone *zone;
    size_t buckets;
    tc_period step;
    tc_budget budget;
    tc_json *json;
} chart;

/* Buckets without points are left out. */
static void put_buckets(const chart *c, tc_period step, const tc_result *result)
{
    tc_member_period(c->json, "every", step);
    tc_json_begin_array(c->json, "rows");
    for (size_t row = 0; row < tc_result_row_count(result); row++) {
        tc_value value = tc_result_value(result, row, c->parts.line);
        bool unpublished = tc_result_is_unpublished(result, row);
        if (value.type == TC_TYPE_NONE && !unpublished) {
            continue;
        }
        tc_json_begin_object(c->json, NULL);
        tc_member_moment(c->json, "from", c->zone, tc_result_start(result, row));
        tc_member_moment(c->json, "to", c->zone, tc_result_end(result, row));
        tc_member_value(c->json, "value", value);
        tc_member_value(c->json, "min", tc_result_value(result, row, TC_STAT_MIN));
        tc_member_value(c->json, "max", tc_result_value(result, row, TC_STAT_MAX));
        tc_member_value(c->json, "count", tc_result_value(result, row, TC_STAT_COUNT));
        tc_json_end(c->json);
    }
    tc_json_end(c->json);
}

typedef struct {
    int64_t time_ns;
    tc_value value;
} point;

typedef struct {
    TC_VEC(point) found;
    size_t most;
} point_search;

static tc_status take_point(void *context, int64_t time_ns, const tc_value *values, bool *enough)
{
    point_search *search = context;
    *enough = search->found.count == search->most; /* one more shows that there are too many */
    return TC_PUSH(&search->found, (point){time_ns, values[0]});
}

/* Writes nothing if it fails, or if there turn out to be more than `most`. */
static tc_status put_points(chart *c, tc_range times, size_t most, bool *done)
{
    point_search search = {.most = most};
    tc_status status = tc_select_points(c->parts.stream, &c->parts.column, 1, false, times,
                                        &c->budget, take_point, &search);
    *done = status != TC_OK || search.found.count <= most;
    if (status == TC_OK && *done) {
        tc_json_text(c->json, "every", NULL);
        tc_json_begin_array(c->json, "rows");
        TC_EACH (each, &search.found) {
            tc_json_begin_object(c->json, NULL);
            tc_member_moment(c->json, "from", c->zone, each->time_ns);
            tc_member_value(c->json, "value", each->value);
            tc_json_end(c->json);
        }
        tc_json_end(c->json);
    }
    TC_VEC_FREE(&search.found);
    return status;
}

/* Sets `done` unless there are too many. */
static tc_status try_points(chart *c, const tc_stretch *part, bool *done)
{
    tc_stretch counted = *part;
    tc_result *total;
    counted.stats = TC_STAT_BIT(TC_STAT_COUNT);
    TC_TRY(tc_parts_ask(&c->parts, &counted, (tc_period){0}, &total));
    double share = (double)tc_steps_span(part->times) / (double)tc_steps_span(c->parts.view);
    size_t most = (size_t)(share * (double)c->buckets * TC_DASHBOARD_POINTS_PER_BUCKET);
    bool are_few = tc_result_double(total, 0, TC_STAT_COUNT) <= (double)most;
    tc_result_free(total);
    return are_few ? put_points(c, part->times, most, done) : TC_OK;
}

static tc_status put_rows(chart *c, const tc_stretch *part)
{
    bool has_points = part->coarseness == TC_COARSE_NOWHERE, done = false;
    TC_TRY(has_points ? try_points(c, part, &done) : TC_OK);
    if (!done) {
        tc_stretch whole = tc_parts_whole(part);
        tc_period step = has_points ? c->step : tc_steps_above(c->step, &part->grid, whole.times);
        tc_result *buckets;
        TC_TRY(tc_parts_ask(&c->parts, &whole, step, &buckets));
        put_buckets(c, step, buckets);
        tc_result_free(buckets);
    }
    return TC_OK;
}

static tc_status put_part(chart *c, const tc_stretch *part)
{
    static const char *const causes[] = {NULL, "grant", "decay"};
    tc_json_begin_object(c->json, NULL);
    tc_member_moment(c->json, "from", c->zone, part->times.from);
    tc_member_moment(c->json, "to", c->zone, part->times.to);
    tc_json_text(c->json, "cause", causes[part->coarseness]);
    tc_member_period(c->json, "floor", part->grid.period);
    tc_status status = put_rows(c, part);
    /* A range grant can cut a day of which decay has left only the whole. */
    if (status == TC_ERR_INCOMPLETE ||
        (status == TC_ERR_DENIED && part->coarseness == TC_COARSE_BY_DECAY)) {
        tc_json_text(c->json, "problem", tc_last_error());
        tc_json_text(c->json, "every", NULL);
        tc_json_begin_array(c->json, "rows");
        tc_json_end(c->json);
        status = TC_OK;
    }
    tc_json_end(c->json);
    return status;
}

static void put_ticks(const chart *c)
{
    tc_range view = c->parts.view;
    tc_period step = tc_steps_round(view, TC_MAX(c->buckets / BUCKETS_PER_TICK, LEAST_TICKS));
    tc_grid grid = tc_grid_near(step, c->zone, view.from);
    tc_range cells = tc_grid_touched(&grid, view);
    bool by_clock = step.unit == TC_UNIT_NS && step.count > 3600 * TC_NS_PER_S;
    int32_t offset_s = tc_zone_offset(c->zone, tc_floor_div(grid.origin_ns, TC_NS_PER_S));
    tc_member_period(c->json, "tickStep", step);
    tc_json_begin_array(c->json, "ticks");
    for (int64_t cell = cells.from; cell < cells.to; cell++) {
        tc_i128 at_ns = tc_grid_start(&grid, cell);
        /* After the clocks change, marks stay at round hours. */
        int32_t moved_s = tc_zone_offset(c->zone, (int64_t)(at_ns / TC_NS_PER_S)) - offset_s;
        at_ns -= by_clock ? moved_s * TC_NS_PER_S : 0;
        if (at_ns >= view.from && at_ns < view.to) {
            tc_member_moment(c->json, NULL, c->zone, (int64_t)at_ns);
        }
    }
    tc_json_end(c->json);
}

static tc_status put_chart(chart *c, tc_range extent)
{
    tc_period window;
    TC_TRY(tc_period_parse(tc_stream_window(c->parts.stream), &window));
    c->step = tc_steps_cheap(c->parts.view, c->buckets, window);
    tc_json_begin_object(c->json, NULL);
    tc_member_moment(c->json, "from", c->zone, c->parts.view.from);
    tc_member_moment(c->json, "to", c->zone, c->parts.view.to);
    tc_member_moment(c->json, "first", c->zone, extent.from);
    tc_member_moment(c->json, "end", c->zone, extent.to);
    tc_json_text(c->json, "line", tc_stat_name(c->parts.line));
    tc_json_flag(c->json, "atLimit", c->parts.at_limit);
    put_ticks(c);
    tc_json_begin_array(c->json, "parts");
    TC_EACH (part, &c->parts.list) {
        TC_TRY(put_part(c, part));
    }
    tc_json_end(c->json);
    TC_TRY(tc_chart_totals_put(&c->parts, c->json));
    tc_json_end(c->json);
    return TC_OK;
}

static tc_status answer(chart *c, const tc_http_request *request, tc_range extent)
{
    int64_t buckets = DEFAULT_BUCKETS;
    TC_TRY(tc_parameter_integer(request, "buckets", &buckets));
    if (buckets < TC_DASHBOARD_MIN_BUCKETS || buckets > TC_DASHBOARD_MAX_BUCKETS) {
        return TC_FAIL(TC_ERR_INVALID, "a chart has %d to %d buckets", TC_DASHBOARD_MIN_BUCKETS,
                       TC_DASHBOARD_MAX_BUCKETS);
    }
    TC_TRY(tc_parameter_text(request, "column", &c->parts.column));
    if (!tc_stream_has_column(c->parts.stream, c->parts.column)) {
        return TC_FAIL(TC_ERR_INVALID, "the stream has no column '%s'", c->parts.column);
    }
    if (tc_range_is_empty(extent)) {
        tc_json_text(c->json, NULL, NULL);
        return TC_OK;
    }
    bool is_all;
    c->buckets = (size_t)buckets;
    c->zone = tc_stream_zone(c->parts.stream);
    TC_TRY(tc_view_read(request, c->zone, extent, &c->parts.view, &is_all));
    TC_TRY(tc_parts_find(&c->parts, is_all));
    return put_chart(c, tc_view_of_all(c->zone, extent));
}

tc_status tc_dashboard_chart(const tc_services *services, const tc_http_request *request,
                             tc_http_reply *reply)
{
    tc_json json;
    tc_json_open(&reply->body, &json);
    chart c = {.parts.client = services->client, .json = &json, .budget = tc_budget_begin()};
    tc_range extent;
    tc_status status = tc_dashboard_open(services, request, &c.parts.stream, &extent);
    TC_THEN(status, answer(&c, request, extent));
    TC_VEC_FREE(&c.parts.list);
    tc_json_close(&json);
    tc_stream_close(c.parts.stream);
    return TC_THEN(status, tc_buf_status(&reply->body));
}
