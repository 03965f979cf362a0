#include "client/gateway/dashboard/view.h"

#include "base/field.h"
#include "client/gateway/dashboard/members.h"
#include "client/gateway/dashboard/steps.h"

/* How many of its unit a range has at least. */
enum {
    COARSE_UNITS = 7, /* so a week has whole days */
    FINE_UNITS = 60   /* so a dragged end moves by less than a hundredth of the range */
};

static tc_period unit_for(uint64_t length_ns, uint64_t least_units)
{
    static const tc_period units[] = {{TC_UNIT_DAYS, 1},
                                      {TC_UNIT_NS, 3600 * TC_NS_PER_S},
                                      {TC_UNIT_NS, 60 * TC_NS_PER_S},
                                      {TC_UNIT_NS, TC_NS_PER_S},
                                      {TC_UNIT_NS, TC_NS_PER_MS},
                                      {TC_UNIT_NS, 1000},
                                      {TC_UNIT_NS, 1}};
    size_t i = 0;
    while (i + 1 < TC_COUNT(units) &&
           length_ns / (uint64_t)tc_period_nominal_ns(units[i]) < least_units) {
        i++;
    }
    return units[i];
}

/* The unit in which a time lies. */
static tc_range cell_at(tc_period unit, const tc_zone *zone, tc_i128 time_ns)
{
    int64_t at_ns =
        (int64_t)TC_MIN(TC_MAX(time_ns, (tc_i128)TC_TIME_MIN), (tc_i128)TC_TIME_MAX - 1);
    tc_grid grid = tc_grid_near(unit, zone, at_ns);
    int64_t cell = tc_grid_cell(&grid, at_ns);
    return tc_grid_times(&grid, (tc_range){cell, cell + 1});
}

static int64_t nearest(tc_period unit, const tc_zone *zone, tc_i128 time_ns)
{
    return cell_at(unit, zone, time_ns + tc_period_nominal_ns(unit) / 2).from;
}

tc_range tc_view_of_all(const tc_zone *zone, tc_range extent)
{
    bool is_moment = tc_steps_span(extent) == 1; /* which is no range to look at */
    int64_t margin_ns = is_moment ? 30 * TC_NS_PER_S : 0;
    tc_period unit = unit_for(tc_steps_span(extent) + 2 * (uint64_t)margin_ns, COARSE_UNITS);
    return (tc_range){cell_at(unit, zone, (tc_i128)extent.from - margin_ns).from,
                      cell_at(unit, zone, (tc_i128)extent.to - 1 + margin_ns).to};
}

static tc_status read_last(const char *text, const tc_zone *zone, tc_range extent, tc_range *view)
{
    tc_period length;
    TC_TRY(tc_period_parse(text, &length));
    tc_period unit = unit_for((uint64_t)tc_period_nominal_ns(length), COARSE_UNITS);
    view->to = cell_at(unit, zone, extent.to - 1).to;
    view->from = nearest(unit, zone, (tc_i128)view->to - tc_period_nominal_ns(length));
    return TC_OK;
}

tc_status tc_view_read(const tc_http_request *request, const tc_zone *zone, tc_range extent,
                       tc_range *view, bool *is_all)
{
    static const char *const names[] = {"from", "to", "start", "end", "last"};
    const char *start = tc_http_parameter(request, "start"),
               *end = tc_http_parameter(request, "end"), *last = tc_http_parameter(request, "last");
    *is_all = true;
    for (size_t i = 0; i < TC_COUNT(names); i++) {
        *is_all &= tc_http_parameter(request, names[i]) == NULL;
    }
    *view = tc_view_of_all(zone, extent);
    TC_TRY(tc_parameter_integer(request, "from", &view->from));
    TC_TRY(tc_parameter_integer(request, "to", &view->to));
    TC_TRY(start != NULL ? tc_time_parse(zone, start, &view->from) : TC_OK);
    TC_TRY(end != NULL ? tc_time_parse(zone, end, &view->to) : TC_OK);
    TC_TRY(last != NULL ? read_last(last, zone, extent, view) : TC_OK);
    if (!tc_range_is_empty(*view) && tc_http_parameter(request, "round") != NULL) {
        tc_period unit = unit_for(tc_steps_span(*view), FINE_UNITS);
        *view = (tc_range){nearest(unit, zone, view->from), nearest(unit, zone, view->to)};
    }
    return tc_range_is_empty(*view) ? TC_FAIL(TC_ERR_INVALID, "the range must end after it starts")
                                    : TC_OK;
}
