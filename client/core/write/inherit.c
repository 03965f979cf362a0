#include "client/core/write/inherit.h"

#include "client/core/write/view.h"

tc_inherited_decay tc_inherited_decay_of(const tc_state *source)
{
    return (tc_inherited_decay){
        tc_state_grid(source, TC_BASE_SERIES)->period,
        source->decay.chunks_before > -TC_MAX_WINDOW ? tc_state_points_from(source) : TC_TIME_MIN,
        source->decay.windows_before > -TC_MAX_WINDOW ? tc_state_windows_from(source) : TC_TIME_MIN,
        source->decay.writable_ns};
}

static bool has_same_windows(const tc_inherited_decay *source, const tc_state *destination)
{
    const tc_grid *grid = tc_state_grid(destination, TC_BASE_SERIES);
    return tc_period_equal(source->window, grid->period) &&
           tc_grid_is_border(grid, source->points_ns);
}

int64_t tc_inherited_until(const tc_inherited_decay *source, const tc_state *destination,
                           uint32_t series)
{
    const tc_grid *grid = tc_state_grid(destination, series);
    if (series == TC_BASE_SERIES) {
        return has_same_windows(source, destination) ? source->points_ns : TC_TIME_MIN;
    }
    int64_t start_ns = tc_grid_start(grid, tc_grid_cell(grid, source->points_ns));
    bool can_be_built = has_same_windows(source, destination) && start_ns >= source->windows_ns &&
                        tc_grid_is_border(tc_state_grid(destination, TC_BASE_SERIES), start_ns);
    bool rounds_up = start_ns < source->points_ns && !can_be_built;
    return tc_grid_start(grid, tc_grid_cell(grid, source->points_ns) + rounds_up);
}

/* The points have gone, but a window's record still says where they began and ended. */
tc_status tc_inherit_record(tc_draft *draft, uint32_t series, tc_salt *salt, int64_t bucket,
                            const tc_aggregate *row, size_t row_length)
{
    tc_chunk_ref chunks[TC_MAX_GROUPS];
    bool has_any = false;
    memset(chunks, 0, row_length / TC_GROUP_COLUMNS * sizeof *chunks);
    for (size_t column = 0; column < row_length; column++) {
        tc_range *times = &chunks[column / TC_GROUP_COLUMNS].times;
        has_any |= !tc_aggregate_is_empty(&row[column]);
        *times =
            row[column].present
                ? tc_range_hull(*times, (tc_range){row[column].first_ns, row[column].last_ns + 1})
                : *times;
    }
    return has_any ? tc_draft_put(
                         draft, series, salt, bucket,
                         &(tc_contents){row, .chunks = series == TC_BASE_SERIES ? chunks : NULL})
                   : TC_OK;
}

/* A namesake may have pending buckets from before the marks. Those that nothing can build go. */
static tc_status drop_stranded(tc_draft *draft, uint32_t series)
{
    const tc_state *next = draft->next;
    tc_range before = {-TC_MAX_WINDOW,
                       tc_grid_cell(tc_state_grid(next, series), tc_state_points_from(next)) + 1};
    for (tc_runs runs; (runs = tc_runs_over(tc_state_runs(next, series), before)).count > 0;) {
        int64_t bucket = TC_MAX(runs.items[0].windows.from, before.from);
        bool is_pending = tc_run_is_pending(&runs.items[0]);
        before.from = is_pending ? bucket + 1 : runs.items[0].windows.to;
        if (is_pending && !tc_view_can_build(next, tc_state_series(next, series), bucket)) {
            TC_TRY(tc_draft_remove(draft, series, (tc_range){bucket, bucket + 1}));
        }
    }
    return TC_OK;
}

tc_status tc_inherit_marks(const tc_inherited_decay *source, tc_draft *draft)
{
    tc_state *next = draft->next;
    const tc_grid *grid = tc_state_grid(next, TC_BASE_SERIES);
    int64_t points_ns = source->points_ns;
    tc_decay *decay = &next->decay;
    decay->chunks_before = tc_grid_cell(grid, points_ns) + !tc_grid_is_border(grid, points_ns);
    if (!has_same_windows(source, next)) {
        decay->windows_before = decay->chunks_before;
    } else if (source->windows_ns > TC_TIME_MIN) {
        decay->windows_before =
            TC_MAX(decay->windows_before, tc_grid_cell(grid, source->windows_ns));
    }
    decay->writable_ns = TC_MAX(TC_MAX(source->writable_ns, tc_state_points_from(next)),
                                tc_inherited_until(source, next, TC_DAY_VIEW));
    next->frontier = TC_MAX(next->frontier, decay->chunks_before - 1);
    draft->changed = true;
    TC_TRY(
        tc_draft_remove(draft, TC_BASE_SERIES, (tc_range){-TC_MAX_WINDOW, decay->windows_before}));

    /* What was not copied is built from what was. */
    tc_range last = {points_ns - 1, points_ns};
    for (uint32_t series = TC_DAY_VIEW; series < tc_state_series_count(next); series++) {
        if (tc_inherited_until(source, next, series) < points_ns) {
            TC_TRY(tc_draft_withdraw_buckets(draft, series,
                                             tc_grid_touched(tc_state_grid(next, series), last)));
        }
    }
    tc_range days = tc_runs_span(tc_state_runs(next, TC_DAY_VIEW));
    if (!tc_range_is_empty(days)) {
        TC_TRY(tc_draft_withdraw_buckets(
            draft, TC_MONTH_VIEW,
            tc_grid_touched(tc_state_grid(next, TC_MONTH_VIEW),
                            tc_grid_times(tc_state_grid(next, TC_DAY_VIEW), days))));
    }
    for (uint32_t series = TC_DAY_VIEW; series < tc_state_series_count(next); series++) {
        TC_TRY(drop_stranded(draft, series));
    }
    return TC_OK;
}
