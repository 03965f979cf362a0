#include "client/core/write/view.h"

#include "client/core/read/plan.h"

/* A write withdraws the buckets between its points in a window, so there may not be too many. */
enum {
    MAX_BUCKETS_PER_WINDOW = 4096
};

bool tc_view_can_build(const tc_state *state, const tc_series *view, int64_t bucket)
{
    tc_plan plan = {0};
    tc_plan_reset_for_view(&plan, state, view);
    tc_status status =
        tc_plan_add(&plan, 0, tc_grid_times(&view->grid, (tc_range){bucket, bucket + 1}));
    tc_plan_free(&plan);
    return status == TC_OK;
}

/* The view starts after the last bucket that decay has put out of reach. */
static int64_t first_bucket(const tc_state *state, const tc_series *view)
{
    tc_range days = tc_runs_span(tc_state_runs(state, TC_DAY_VIEW));
    int64_t from_ns = tc_grid_start(tc_state_grid(state, TC_DAY_VIEW), days.from);
    tc_range decayed = {from_ns, tc_state_points_from(state)};
    if (tc_range_is_empty(days) || tc_range_is_empty(decayed)) {
        return -TC_MAX_WINDOW;
    }
    tc_range buckets = tc_grid_touched(&view->grid, decayed);
    while (buckets.to > buckets.from && tc_view_can_build(state, view, buckets.to - 1)) {
        buckets.to--;
    }
    return buckets.to > buckets.from ? buckets.to : -TC_MAX_WINDOW;
}

tc_status tc_view_choose(const tc_state *state, tc_series wanted, tc_stream_config *config,
                         uint32_t *series)
{
    for (*series = 1; *series < config->series.count; ++*series) {
        const tc_series *view = &config->series.items[*series];
        if (tc_period_equal(view->grid.period, wanted.grid.period) && view->parts == wanted.parts &&
            tc_bytes_equal(view->column_masks, wanted.column_masks) &&
            tc_bounds_equal(view->bounds, wanted.bounds)) {
            return TC_OK;
        }
    }
    const tc_grid *base = tc_state_grid(state, TC_BASE_SERIES);
    if (tc_period_nominal_ns(base->period) / MAX_BUCKETS_PER_WINDOW >
        tc_period_nominal_ns(wanted.grid.period)) {
        return TC_FAIL(TC_ERR_LIMIT,
                       "a resolution is at least 1/%d of the window; grant a range instead",
                       MAX_BUCKETS_PER_WINDOW);
    }
    if (config->series.count == TC_MAX_SERIES) {
        return TC_FAIL(TC_ERR_LIMIT, "a stream has at most %d views and digests",
                       TC_MAX_SERIES - 1);
    }
    /* Elapsed lengths all count from the midnight of the stream's creation, which the epochs keep.
     */
    wanted.grid =
        tc_grid_near(wanted.grid.period, config->zone,
                     base->period.unit == TC_UNIT_NS ? base->origin_ns : config->epochs.origin_ns);
    wanted.first = first_bucket(state, &wanted);
    return TC_PUSH(&config->series, wanted);
}

static tc_status withdraw_like(tc_draft *draft, uint32_t view, uint32_t series, tc_range windows,
                               int64_t until_ns)
{
    tc_range times = tc_grid_times(tc_state_grid(draft->next, series), windows);
    times.to = TC_MIN(times.to, until_ns);
    if (tc_range_is_empty(windows) || tc_range_is_empty(times)) {
        return TC_OK;
    }
    return tc_draft_withdraw_buckets(draft, view,
                                     tc_grid_touched(tc_state_grid(draft->next, view), times));
}

tc_status tc_view_fill_new(tc_draft *draft)
{
    const tc_state *base = draft->base;
    tc_range tail = tc_state_open_windows(base);
    for (uint32_t view = tc_state_series_count(base); view < tc_state_series_count(draft->next);
         view++) {
        TC_EACH (run, tc_state_runs(base, TC_DAY_VIEW)) {
            TC_TRY(
                withdraw_like(draft, view, TC_DAY_VIEW, run->windows, tc_state_windows_from(base)));
        }
        TC_EACH (run, tc_state_runs(base, TC_BASE_SERIES)) {
            TC_TRY(withdraw_like(draft, view, TC_BASE_SERIES, run->windows, TC_TIME_MAX));
        }
        TC_TRY(withdraw_like(draft, view, TC_BASE_SERIES, tail, TC_TIME_MAX));
    }
    return TC_OK;
}

tc_status tc_view_list_columns(const tc_state *state, const char *const *names, size_t count,
                               tc_arena *arena, tc_bytes *masks)
{
    tc_column_set set = {0};
    for (size_t i = 0; i < count; i++) {
        size_t column = tc_state_find_column(state, names[i]);
        if (column == TC_MAP_MISSING) {
            return TC_FAIL_FOR(TC_CAUSE_NO_COLUMN, TC_ERR_INVALID, "there is no column '%s'",
                               names[i]);
        }
        tc_column_set_add(&set, column);
    }
    uint8_t bytes[2 * TC_MAX_GROUPS];
    tc_bytes listed = tc_series_list_columns(&set, bytes);
    TC_TRY(tc_arena_keep(arena, &listed));
    *masks = listed;
    return TC_OK;
}
