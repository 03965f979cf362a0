#include "client/core/write/view_decay.h"

#include "base/clock.h"
#include "client/core/write/decay.h"

bool tc_view_decay_is_dead(const tc_state *state, uint32_t resident, int64_t now_ns)
{
    int64_t due_ns = tc_decay_due(state->definition->config.keep_views, now_ns);
    if (due_ns == TC_TIME_MIN) {
        return false;
    }
    tc_column_set columns = {0};
    tc_resident_add_columns(state, resident, &columns);
    uint32_t series = TC_BASE_SERIES;
    tc_range found = tc_state_windows_with(state, series, TC_ALL_WINDOWS, &columns);
    tc_range decayed = {TC_TIME_MIN, tc_state_windows_from(state)};
    if (tc_range_is_empty(found) && !tc_range_is_empty(decayed)) {
        series = TC_DAY_VIEW;
        found = tc_state_windows_with(
            state, series, tc_grid_touched(tc_state_grid(state, series), decayed), &columns);
    }
    return !tc_range_is_empty(found) &&
           tc_grid_start(tc_state_grid(state, series), found.to) <= due_ns;
}

/* Whether a time divides a stored record that is longer than a day. */
static bool divides_long_record(const tc_state *state, uint32_t series, int64_t time_ns)
{
    const tc_grid *grid = tc_state_grid(state, series);
    int64_t window = tc_grid_cell(grid, time_ns);
    const tc_run *run = tc_runs_at(tc_state_runs(state, series), window);
    bool is_stored = run != NULL
                         ? !tc_run_is_pending(run)
                         : series == TC_BASE_SERIES && tc_state_next_open(state, window) == window;
    return is_stored && !tc_grid_is_border(grid, time_ns) &&
           tc_period_nominal_ns(grid->period) > TC_S_PER_DAY * TC_NS_PER_S;
}

static bool may_build_again(const tc_state *state, uint32_t series)
{
    const tc_series *view = tc_state_series(state, series);
    return series != TC_BASE_SERIES && view->grid.period.unit != TC_UNIT_NS &&
           (view->parts & ~(uint32_t)TC_USUAL_PARTS) == 0 &&
           !tc_stream_config_shares_view(&state->definition->config, series);
}

/* Each round goes back to the start of a stored record, so it ends. */
static int64_t find_cut(const tc_state *state, int64_t due_ns)
{
    const tc_grid *days = tc_state_grid(state, TC_DAY_VIEW);
    for (int64_t cut_ns = due_ns, earliest_ns;; cut_ns = earliest_ns) {
        earliest_ns = cut_ns = tc_grid_start(days, tc_grid_cell(days, cut_ns));
        for (uint32_t series = 0; series < tc_state_series_count(state); series++) {
            const tc_grid *grid = tc_state_grid(state, series);
            if (divides_long_record(state, series, cut_ns) && !may_build_again(state, series)) {
                earliest_ns = TC_MIN(earliest_ns, tc_grid_start(grid, tc_grid_cell(grid, cut_ns)));
            }
        }
        if (earliest_ns == cut_ns) {
            return cut_ns;
        }
    }
}

tc_status tc_view_decay_build(int64_t now_ns, tc_draft *draft)
{
    const tc_state *base = draft->base;
    int64_t due_ns = tc_decay_due(base->definition->config.keep_views, now_ns);
    if (due_ns == TC_TIME_MIN) {
        return TC_OK;
    }
    int64_t cut_ns = find_cut(base, due_ns);
    for (uint32_t series = 0; series < tc_state_series_count(base); series++) {
        TC_TRY(tc_draft_remove(
            draft, series,
            (tc_range){-TC_MAX_WINDOW, tc_grid_cell(tc_state_grid(base, series), cut_ns)}));
    }
    for (uint32_t series = 1; draft->changed && series < tc_state_series_count(base); series++) {
        int64_t bucket = tc_grid_cell(tc_state_grid(base, series), cut_ns);
        if (divides_long_record(base, series, cut_ns)) {
            TC_TRY(tc_draft_withdraw_buckets(draft, series, (tc_range){bucket, bucket + 1}));
        }
    }
    draft->commit.reclaim = draft->changed;
    return TC_OK;
}
