/* series: answers for one column in one range, with buckets or points, totals and axis marks. */
#include "base/civil.h"
#include "base/number.h"
#include "base/zone.h"
#include "client/gateway/dashboard/members.h"
#include "client/gateway/dashboard/parts.h"
#include "client/gateway/dashboard/steps.h"
#include "client/gateway/dashboard/streams.h"
#include "client/gateway/dashboard/totals.h"

enum {
    DEFAULT_BUCKETS = 800,
    BUCKETS_PER_TICK = 64,
    LEAST_TICKS = 5
};

typedef struct {
    tc_client *client;
    tc_stream *stream;
    const tc_zone *zone;
    const char *column;
    size_t buckets;
    tc_period step;
    tc_parts parts;
    tc_totals totals;
    tc_buf *out;
} chart;

/* With a zeroed `step` it gives one total. */
static tc_status ask(const chart *c, const tc_part *part, tc_period step, tc_result **result)
{
    char every[TC_TEXT_BYTES], zone[TC_TEXT_BYTES];
    tc_query *query;
    TC_TRY(tc_query_new(c->client, &query));
    tc_status status = tc_query_add_stream(query, c->stream);
    TC_THEN(status, tc_query_add_column(query, c->column));
    TC_THEN(status, tc_query_set_range(query, part->times.from, part->times.to));
    TC_THEN(status, tc_query_add_stat(query, c->parts.line));
    for (tc_stat stat = 0; stat <= TC_STAT_MAX; stat++) {
        TC_THEN(status, part->stats & TC_STAT_BIT(stat) ? tc_query_add_stat(query, stat) : TC_OK);
    }
    if (step.count > 0) {
        tc_period_format(step, every);
        TC_THEN(status, tc_query_set_every(query, every));
        if (part->cause != TC_FLOOR_NONE &&
            tc_steps_align(step, &part->floor, part->times.from, zone)) {
            TC_THEN(status, tc_query_set_zone(query, zone));
        }
    }
    TC_THEN(status, tc_query_run(query, result));
    tc_query_free(query);
    return status;
}

/* Buckets without points are left out. */
static void put_buckets(const chart *c, tc_period step, const tc_result *result)
{
    tc_member_period("every", step, c->out);
    tc_member_raw("rows", "[", c->out);
    for (size_t row = 0; row < tc_result_row_count(result); row++) {
        tc_value value = tc_result_value(result, row, c->parts.line);
        bool unpublished = tc_result_is_unpublished(result, row);
        if (value.type == TC_TYPE_NONE && !unpublished) {
            continue;
        }
        tc_member_raw(NULL, "{", c->out);
        tc_member_moment("from", c->zone, tc_result_start(result, row), c->out);
        tc_member_value("to", tc_value_int(tc_result_end(result, row)), c->out);
        tc_member_value("value", value, c->out);
        tc_member_value("min", tc_result_value(result, row, TC_STAT_MIN), c->out);
        tc_member_value("max", tc_result_value(result, row, TC_STAT_MAX), c->out);
        tc_member_value("count", tc_result_value(result, row, TC_STAT_COUNT), c->out);
        tc_buf_u8(c->out, '}');
    }
    tc_buf_u8(c->out, ']');
}

/* Writes nothing if there turn out to be more than `most`. */
static tc_status put_points(const chart *c, tc_range times, size_t most, bool *done)
{
    size_t start = c->out->len, count = 0;
    tc_scan *scan;
    TC_TRY(tc_scan_open(c->stream, &c->column, 1, times.from, times.to, &scan));
    tc_member_text("every", NULL, c->out);
    tc_member_raw("rows", "[", c->out);
    int64_t time_ns;
    const tc_value *values;
    tc_status status;
    while ((status = tc_scan_next(scan, &time_ns, &values)) == TC_OK && values != NULL &&
           ++count <= most) {
        tc_member_raw(NULL, "{", c->out);
        tc_member_moment("from", c->zone, time_ns, c->out);
        tc_member_value("value", values[0], c->out);
        tc_buf_u8(c->out, '}');
    }
    tc_scan_close(scan);
    tc_buf_u8(c->out, ']');
    *done = count <= most;
    c->out->len = *done ? c->out->len : start;
    return status;
}

static tc_status put_rows(chart *c, const tc_part *part)
{
    tc_result *total = NULL, *buckets = NULL;
    tc_status status = ask(c, part, (tc_period){0}, &total);
    /* With unpublished buckets there is no total, but the others can be added up. */
    status = status == TC_ERR_INCOMPLETE ? TC_OK : status;
    bool done = false;
    if (total != NULL && part->cause == TC_FLOOR_NONE) {
        double share = (double)tc_steps_span(part->times) / (double)tc_steps_span(c->parts.view);
        size_t most = (size_t)(share * (double)c->buckets * TC_DASHBOARD_POINTS_PER_BUCKET);
        if (tc_result_double(total, 0, TC_STAT_COUNT) <= (double)most) {
            status = put_points(c, part->times, most, &done);
        }
    }
    tc_period step =
        part->cause == TC_FLOOR_NONE ? c->step : tc_steps_above(c->step, &part->floor, part->times);
    if (!done && TC_THEN(status, ask(c, part, step, &buckets)) == TC_OK) {
        put_buckets(c, step, buckets);
    }
    if (status == TC_OK) {
        tc_totals_add(&c->totals, total != NULL ? total : buckets);
    }
    tc_result_free(total);
    tc_result_free(buckets);
    return status;
}

static tc_status put_part(chart *c, const tc_part *part)
{
    static const char *const causes[] = {NULL, "grant", "decay"};
    tc_member_raw(NULL, "{", c->out);
    tc_member_moment("from", c->zone, part->times.from, c->out);
    tc_member_moment("to", c->zone, part->times.to, c->out);
    tc_member_text("cause", causes[part->cause], c->out);
    tc_member_period("floor", part->floor.period, c->out);
    size_t start = c->out->len;
    tc_status status = put_rows(c, part);
    /* A range grant can cut a day of which decay has left only the whole. */
    if (status == TC_ERR_INCOMPLETE || (status == TC_ERR_DENIED && part->cause == TC_FLOOR_DECAY)) {
        c->out->len = start;
        tc_member_text("problem", tc_last_error(), c->out);
        tc_member_text("every", NULL, c->out);
        tc_member_raw("rows", "[]", c->out);
        status = TC_OK;
    }
    tc_buf_u8(c->out, '}');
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
    tc_member_period("tickStep", step, c->out);
    tc_member_raw("ticks", "[", c->out);
    for (int64_t cell = cells.from; cell < cells.to; cell++) {
        tc_i128 at_ns = tc_grid_start(&grid, cell);
        /* After the clocks change, marks stay at round hours. */
        int32_t moved_s = tc_zone_offset(c->zone, (int64_t)(at_ns / TC_NS_PER_S)) - offset_s;
        at_ns -= by_clock ? moved_s * TC_NS_PER_S : 0;
        if (at_ns >= view.from && at_ns < view.to) {
            tc_member_moment(NULL, c->zone, (int64_t)at_ns, c->out);
        }
    }
    tc_buf_u8(c->out, ']');
}

static tc_status put_chart(chart *c, tc_range extent)
{
    tc_period window;
    TC_TRY(tc_period_parse(tc_stream_window(c->stream), &window));
    c->step = tc_steps_cheap(c->parts.view, c->buckets, window);
    tc_buf_u8(c->out, '{');
    tc_member_moment("from", c->zone, c->parts.view.from, c->out);
    tc_member_moment("to", c->zone, c->parts.view.to, c->out);
    tc_member_moment("first", c->zone, extent.from, c->out);
    tc_member_moment("end", c->zone, extent.to, c->out);
    tc_member_text("line", tc_stat_name(c->parts.line), c->out);
    tc_member_flag("atLimit", c->parts.at_limit, c->out);
    put_ticks(c);
    tc_member_raw("parts", "[", c->out);
    TC_EACH (part, &c->parts.list) {
        /* The start of time has no midnight before it, to count buckets from. */
        if (part->cause != TC_FLOOR_NONE &&
            part->times.from < TC_TIME_MIN + 2 * TC_S_PER_DAY * TC_NS_PER_S) {
            int64_t first_ns = tc_grid_start(&part->floor, tc_grid_cell(&part->floor, extent.from));
            part->times.from = TC_MIN(TC_MAX(part->times.from, first_ns), part->times.to);
        }
        TC_TRY(put_part(c, part));
    }
    tc_buf_printf(c->out, "],\"totals\":");
    tc_totals_put(&c->totals, c->zone, c->out);
    tc_buf_u8(c->out, '}');
    return TC_OK;
}

/* Leaves `number` alone if the parameter is absent. */
static tc_status read_integer(const tc_http_request *request, const char *name, int64_t *number)
{
    const char *text = tc_http_parameter(request, name);
    tc_value value = tc_value_int(*number);
    if (text != NULL &&
        (!tc_number_parse(tc_bytes_text(text), '.', &value) || value.type != TC_TYPE_INT)) {
        return TC_FAIL(TC_ERR_INVALID, "the parameter '%s' must be a 64-bit integer", name);
    }
    *number = value.as.i;
    return TC_OK;
}

static bool has_column(tc_stream *stream, const char *name)
{
    bool found = false;
    for (size_t i = 0; name != NULL && !found && i < tc_stream_column_count(stream); i++) {
        found = strcmp(tc_stream_column_name(stream, i), name) == 0;
    }
    return found;
}

static tc_status answer(chart *c, const tc_http_request *request, tc_range extent)
{
    int64_t buckets = DEFAULT_BUCKETS;
    tc_range view = extent;
    if (tc_steps_span(extent) == 1) { /* one moment is no range to look at */
        view = tc_grid_times(
            &(tc_grid){.period = {TC_UNIT_NS, 30 * TC_NS_PER_S}},
            (tc_range){extent.from / (30 * TC_NS_PER_S) - 1, extent.from / (30 * TC_NS_PER_S) + 2});
    }
    TC_TRY(read_integer(request, "buckets", &buckets));
    TC_TRY(read_integer(request, "from", &view.from));
    TC_TRY(read_integer(request, "to", &view.to));
    if (buckets < TC_DASHBOARD_MIN_BUCKETS || buckets > TC_DASHBOARD_MAX_BUCKETS) {
        return TC_FAIL(TC_ERR_INVALID, "a chart has %d to %d buckets", TC_DASHBOARD_MIN_BUCKETS,
                       TC_DASHBOARD_MAX_BUCKETS);
    }
    c->column = tc_http_parameter(request, "column");
    if (!has_column(c->stream, c->column)) {
        return TC_FAIL(TC_ERR_INVALID, "the stream has no column '%s'",
                       c->column != NULL ? c->column : "");
    }
    if (tc_range_is_empty(extent)) {
        tc_buf_printf(c->out, "null");
        return TC_OK;
    }
    if (tc_range_is_empty(view)) {
        return TC_FAIL(TC_ERR_INVALID, "the range must end after it starts");
    }
    c->buckets = (size_t)buckets;
    c->zone = tc_stream_zone(c->stream);
    TC_TRY(tc_parts_find(c->stream, c->column, view, &c->parts));
    return put_chart(c, extent);
}

tc_status tc_dashboard_series(const tc_services *services, const tc_http_request *request,
                              tc_http_reply *reply)
{
    chart c = {services->client, .out = &reply->body};
    tc_range extent;
    tc_status status = tc_dashboard_open(services, request, &c.stream, &extent);
    TC_THEN(status, answer(&c, request, extent));
    TC_VEC_FREE(&c.parts.list);
    tc_stream_close(c.stream);
    return TC_THEN(status, tc_buf_status(&reply->body));
}
