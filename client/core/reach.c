#include "client/core/reach.h"

static const tc_grant_terms *next_held(const tc_state *state, const tc_grant_terms *after)
{
    const tc_definition *definition = state->definition;
    const tc_charter *charter = &definition->charter;
    size_t at = after != NULL ? (size_t)(after - charter->grants.items) + 1 : 0;
    for (; definition->access == TC_ACCESS_READER && at < charter->grants.count; at++) {
        if (!charter->grants.items[at].revoked &&
            TC_SAME(charter->grants.items[at].reader, definition->holder)) {
            return &charter->grants.items[at];
        }
    }
    return NULL;
}

const tc_grant_terms *tc_reach_next_resolution(const tc_state *state, const tc_grant_terms *after)
{
    do {
        after = next_held(state, after);
    } while (after != NULL && after->kind != TC_GRANT_RESOLUTION);
    return after;
}

tc_range tc_reach_points(const tc_state *state)
{
    tc_range times =
        tc_state_is_writer(state) ? (tc_range){TC_TIME_MIN, TC_TIME_MAX} : (tc_range){0};
    for (const tc_grant_terms *grant = NULL; (grant = next_held(state, grant)) != NULL;) {
        times = grant->kind == TC_GRANT_RANGE ? tc_range_hull(times, grant->times) : times;
    }
    return times;
}

static tc_range data_in(const tc_state *state, uint32_t series, tc_range times)
{
    const tc_grid *grid = tc_state_grid(state, series);
    tc_runs runs = tc_range_is_empty(times)
                       ? (tc_runs){0}
                       : tc_runs_over(tc_state_runs(state, series), tc_grid_touched(grid, times));
    return runs.count > 0 ? tc_range_clip(tc_grid_times(grid, tc_runs_span(&runs)), times)
                          : (tc_range){0};
}

tc_reach tc_reach_of(const tc_state *state, uint32_t parts, const tc_column_set *columns)
{
    tc_reach reach = {.limit = tc_reach_points(state)};
    reach.data =
        data_in(state, TC_DAY_VIEW,
                tc_range_clip(reach.limit, (tc_range){TC_TIME_MIN, tc_state_windows_from(state)}));
    for (const tc_grant_terms *grant = NULL;
         (grant = tc_reach_next_resolution(state, grant)) != NULL;) {
        const tc_series *view = tc_state_series(state, grant->series);
        tc_range times = {TC_MAX(grant->times.from, tc_grid_start(&view->grid, view->first)),
                          grant->times.to};
        if (tc_series_has(view, parts, columns)) {
            reach.limit = tc_range_hull(reach.limit, times);
            reach.data = tc_range_hull(reach.data, data_in(state, grant->series, times));
        }
    }
    return reach;
}

tc_range tc_reach_around(const tc_state *state, uint32_t parts, const tc_column_set *columns,
                         int64_t time_ns)
{
    tc_range around = tc_state_is_writer(state) ? tc_reach_points(state) : (tc_range){0};
    TC_EACH (span, &state->definition->spans) {
        const tc_series *series = tc_state_series(state, span->track.series);
        tc_range times = tc_grid_times(
            &series->grid, (tc_range){TC_MAX(span->windows.from, series->first), span->windows.to});
        if (tc_range_has(times, time_ns) && tc_series_has(series, parts, columns)) {
            around = tc_range_hull(around, times);
        }
    }
    return around;
}

/* Whether the points of all that a query will span may be read. */
static bool points_suffice(const tc_state *state, tc_range times)
{
    tc_range points = tc_reach_points(state), limit = points;
    for (const tc_grant_terms *grant = NULL;
         (grant = tc_reach_next_resolution(state, grant)) != NULL;) {
        limit = tc_range_hull(limit, grant->times);
    }
    times = tc_range_clip(times, limit);
    return !tc_range_is_empty(points) && times.from >= points.from && times.to <= points.to;
}

uint32_t tc_reach_parts(const tc_state *state, tc_range times)
{
    uint32_t parts = 0;
    for (const tc_grant_terms *grant = NULL;
         (grant = tc_reach_next_resolution(state, grant)) != NULL;) {
        uint32_t stored = tc_state_series(state, grant->series)->parts;
        bool overlaps = !tc_range_is_empty(tc_range_clip(grant->times, times));
        parts = overlaps && __builtin_popcount(stored) > __builtin_popcount(parts) ? stored : parts;
    }
    return parts == 0 || points_suffice(state, times) ? UINT32_MAX : parts;
}

void tc_reach_columns(const tc_state *state, uint32_t parts, tc_range times, tc_column_set *columns)
{
    const tc_series *widest = NULL;
    size_t count = tc_state_column_count(state), most = 0;
    for (const tc_grant_terms *grant = NULL;
         (grant = tc_reach_next_resolution(state, grant)) != NULL;) {
        const tc_series *view = tc_state_series(state, grant->series);
        size_t stored = 0;
        for (size_t group = 0; group < tc_group_count(count); group++) {
            stored += (size_t)__builtin_popcount(tc_series_mask(view, count, group));
        }
        if (stored > most && (parts & ~view->parts) == 0 &&
            !tc_range_is_empty(tc_range_clip(grant->times, times))) {
            widest = view;
            most = stored;
        }
    }
    tc_series_columns(widest == NULL || points_suffice(state, times)
                          ? tc_state_series(state, TC_BASE_SERIES)
                          : widest,
                      count, columns);
}
