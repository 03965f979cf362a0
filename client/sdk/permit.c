/* permit: tells a caller what its own grants let it read. */
#include "client/core/reach.h"
#include "client/core/statistic.h"
#include "client/sdk/stream.h"

struct tc_permit {
    const tc_state *state;
    const tc_series *view; /* NULL for single points */
    tc_range times;
    char resolution[TC_TEXT_BYTES];
};

void tc_stream_list_permits(tc_stream *stream,
                            void (*visit)(void *context, const tc_permit *permit), void *context)
{
    tc_state *state = tc_stream_state(stream);
    if (tc_state_exists(state) && tc_state_is_writer(state)) {
        visit(context, &(tc_permit){state, .times = {TC_TIME_MIN, TC_TIME_MAX}});
    }
    for (const tc_grant_terms *grant = NULL;
         tc_state_exists(state) && (grant = tc_reach_next_grant(state, grant)) != NULL;) {
        tc_permit permit = {state, .times = grant->times};
        if (grant->kind == TC_GRANT_RESOLUTION) {
            permit.view = tc_state_series(state, grant->series);
            if (permit.view->first > -TC_MAX_WINDOW) {
                permit.times.from = TC_MAX(permit.times.from,
                                           tc_grid_start(&permit.view->grid, permit.view->first));
            }
            tc_period_format(permit.view->grid.period, permit.resolution);
        }
        visit(context, &permit);
    }
    tc_state_release(state);
}

const char *tc_permit_resolution(const tc_permit *permit)
{
    return permit->resolution;
}

bool tc_permit_has_column(const tc_permit *permit, const char *name)
{
    size_t column = tc_state_find_column(permit->state, name);
    if (column == TC_MAP_MISSING || permit->view == NULL) {
        return column != TC_MAP_MISSING;
    }
    tc_column_set set = {0};
    tc_column_set_add(&set, column);
    return tc_series_has(permit->view, 0, &set);
}

bool tc_permit_has_stat(const tc_permit *permit, int stat)
{
    return tc_stat_name((tc_stat)stat) != NULL &&
           (permit->view == NULL ||
            (tc_statistic_parts((tc_stat)stat) & ~permit->view->parts) == 0);
}

void tc_permit_clip(const tc_permit *permit, int64_t *from_ns, int64_t *to_ns)
{
    tc_range times = tc_range_clip((tc_range){*from_ns, *to_ns}, permit->times);
    if (permit->view != NULL && !tc_range_is_empty(times)) {
        const tc_grid *grid = &permit->view->grid;
        tc_range whole = tc_grid_times(grid, tc_grid_inside(grid, times));
        times = (tc_range){times.from == TC_TIME_MIN ? TC_TIME_MIN : whole.from,
                           times.to == TC_TIME_MAX ? TC_TIME_MAX : whole.to};
    }
    *from_ns = times.from;
    *to_ns = TC_MAX(times.from, times.to);
}
