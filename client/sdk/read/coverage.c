/* coverage: tells callers what they may read of a stream and how finely, given grants and decay. */
#include "client/core/read/readable.h"
#include "client/core/values/statistic.h"
#include "client/sdk/session/stream.h"

struct tc_coverage {
    tc_range times;
    tc_coarseness coarseness;
    char resolution[TC_TEXT_BYTES];
    int64_t border_ns, points_from_ns;
    uint32_t parts;
};

static void set_grid(const tc_grid *grid, int64_t near_ns, tc_coverage *coverage)
{
    tc_period_format(grid->period, coverage->resolution);
    coverage->border_ns = tc_grid_start(grid, tc_grid_cell(grid, near_ns));
}

static tc_coverage cover_points(const tc_state *state, bool has_decayed, tc_range times)
{
    tc_coverage coverage = {times, .points_from_ns = TC_TIME_MIN, .parts = UINT32_MAX};
    if (!has_decayed || times.from >= tc_state_points_from(state)) {
        return coverage;
    }
    const tc_grid *windows = tc_state_grid(state, TC_BASE_SERIES),
                  *days = tc_state_grid(state, TC_DAY_VIEW);
    bool has_only_days = state->decay.windows_before > -TC_MAX_WINDOW &&
                         times.from < tc_state_windows_from(state) &&
                         tc_period_nominal_ns(windows->period) < tc_period_nominal_ns(days->period);
    coverage.coarseness = TC_COARSE_BY_DECAY;
    coverage.points_from_ns = tc_state_points_from(state);
    set_grid(has_only_days ? days : windows, coverage.points_from_ns, &coverage);
    return coverage;
}

/* False if the grant lacks the column. Views never decay. */
static bool cover_grant(const tc_state *state, bool has_decayed, const tc_grant_terms *grant,
                        size_t column, tc_range times, tc_coverage *coverage)
{
    times = tc_readable_of_grant(state, grant, times);
    if (grant->kind != TC_GRANT_RESOLUTION) {
        *coverage = cover_points(state, has_decayed, times);
        return true;
    }
    const tc_series *view = tc_state_series(state, grant->series);
    tc_column_set wanted = {0};
    if (column != TC_MAP_MISSING) {
        tc_column_set_add(&wanted, column);
    }
    *coverage = (tc_coverage){times, TC_COARSE_BY_GRANT, .points_from_ns = TC_TIME_MAX,
                              .parts = tc_readable_parts_in(state, grant, column)};
    set_grid(&view->grid, 0, coverage);
    return tc_series_has(view, 0, &wanted);
}

static void visit_all(const tc_state *state, bool has_decayed, size_t column, tc_range times,
                      tc_coverage_visitor *visit, void *context)
{
    tc_coverage coverage;
    if (tc_state_is_full_writer(state)) {
        coverage =
            cover_points(state, has_decayed, (tc_range){times.from, TC_MAX(times.from, times.to)});
        visit(context, &coverage);
    }
    for (const tc_grant_terms *grant = NULL;
         (grant = tc_readable_next_grant(state, grant)) != NULL;) {
        if (cover_grant(state, has_decayed, grant, column, times, &coverage)) {
            visit(context, &coverage);
        }
    }
}

void tc_stream_each_coverage(tc_stream *stream, const char *column, int64_t from_ns, int64_t to_ns,
                             tc_coverage_visitor *visit, void *context)
{
    uint32_t resident;
    tc_state *state = tc_stream_present_state(stream, &resident);
    if (state != NULL) {
        tc_column_set columns = {0};
        tc_resident_add_columns(state, resident, &columns);
        size_t number =
            column != NULL ? tc_resident_find_column(state, resident, column) : TC_MAP_MISSING;
        if (column == NULL || number != TC_MAP_MISSING) {
            visit_all(state, tc_state_has_decayed(state, &columns), number,
                      (tc_range){from_ns, to_ns}, visit, context);
        }
    }
    tc_state_release(state);
}

void tc_coverage_range(const tc_coverage *coverage, int64_t *from_ns, int64_t *to_ns)
{
    *from_ns = coverage->times.from;
    *to_ns = coverage->times.to;
}

tc_coarseness tc_coverage_coarseness(const tc_coverage *coverage)
{
    return coverage->coarseness;
}

const char *tc_coverage_resolution(const tc_coverage *coverage, int64_t *border_ns)
{
    *border_ns = coverage->border_ns;
    return coverage->resolution;
}

int64_t tc_coverage_points_from(const tc_coverage *coverage)
{
    return coverage->points_from_ns;
}

bool tc_coverage_has_stat(const tc_coverage *coverage, tc_stat stat)
{
    return tc_stat_name(stat) != NULL && (tc_statistic_parts(stat) & ~coverage->parts) == 0;
}
