#include "client/core/write/erase.h"

#include "client/core/read/fetch.h"
#include "client/core/stream/timed_writer.h"
#include "client/core/write/decay.h"

/* The windows, at most two, that a range cuts. */
static size_t cut_windows(const tc_state *state, tc_range times, int64_t windows[2])
{
    const tc_grid *grid = tc_state_grid(state, TC_BASE_SERIES);
    tc_range touched = tc_grid_touched(grid, times), whole = tc_grid_inside(grid, times);
    size_t count = 0;
    if (whole.from > touched.from) {
        windows[count++] = touched.from;
    }
    if (whole.to < touched.to && whole.to >= whole.from) {
        windows[count++] = whole.to;
    }
    return count;
}

tc_status tc_erase_check(const tc_state *state, const tc_column_set *columns, tc_range times)
{
    const int64_t ends[] = {times.from, times.to};
    for (uint32_t series = 0; series < tc_state_series_count(state); series++) {
        const tc_grid *grid = tc_state_grid(state, series);
        for (size_t i = 0; i < TC_COUNT(ends); i++) {
            const tc_run *run =
                tc_runs_at(tc_state_runs(state, series), tc_grid_cell(grid, ends[i]));
            bool cuts = !tc_grid_is_border(grid, ends[i]) && run != NULL &&
                        tc_state_run_has(state, run, columns);
            if (cuts) {
                TC_TRY(tc_decay_check_writable(state, ends[i]));
            }
        }
    }
    return TC_OK;
}

tc_status tc_erase_plan(const tc_state *state, tc_range times, tc_asks *asks)
{
    tc_selection selection;
    tc_selection_init(state, true, &selection);
    TC_TRY(tc_timed_check_change(state, times.from));
    TC_TRY(tc_erase_check(state, &selection.columns, times));
    int64_t cut[2];
    for (size_t i = 0, count = cut_windows(state, times, cut); i < count; i++) {
        TC_TRY(tc_fetch_ask_window(&selection, cut[i], asks));
    }
    return TC_OK;
}

static tc_status erase_within(int64_t window, tc_range times, tc_salts *salts, tc_source *source,
                              tc_draft *draft, tc_columnar *table)
{
    tc_selection selection;
    tc_selection_init(draft->base, true, &selection);
    tc_columnar_clear(table);
    TC_TRY(tc_fetch_read_window(&selection, window, &draft->reader, source, table));
    size_t before = tc_columnar_points(table);
    for (size_t column = 0; column < table->count; column++) {
        tc_points *points = &table->columns[column];
        tc_points_remove(points, tc_points_before(points, times.from),
                         tc_points_before(points, times.to));
    }
    return tc_columnar_points(table) < before ? tc_draft_put_points(draft, salts, window, table)
                                              : TC_OK;
}

/* Buckets inside the range become empty, and those that it cuts have to be published again. */
static tc_status erase_view(uint32_t series, tc_range times, tc_draft *draft)
{
    const tc_grid *grid = tc_state_grid(draft->next, series);
    tc_range touched = tc_grid_touched(grid, times);
    TC_TRY(tc_draft_remove(draft, series, tc_grid_inside(grid, times)));
    const int64_t ends[] = {touched.from, touched.to - 1};
    for (size_t i = 0; i < TC_COUNT(ends); i++) {
        if (tc_runs_at(tc_state_runs(draft->next, series), ends[i]) != NULL) {
            TC_TRY(tc_draft_withdraw_buckets(draft, series, (tc_range){ends[i], ends[i] + 1}));
        }
    }
    return TC_OK;
}

tc_status tc_erase_build(tc_range times, int64_t now_ns, tc_salts *salts, tc_source *source,
                         tc_draft *draft)
{
    tc_state *next = draft->next;
    tc_range erased = tc_range_clip(tc_grid_touched(tc_state_grid(next, TC_BASE_SERIES), times),
                                    tc_state_windows(next));
    tc_status status = tc_draft_remove(draft, TC_BASE_SERIES,
                                       tc_grid_inside(tc_state_grid(next, TC_BASE_SERIES), times));
    tc_columnar table = {0};
    int64_t cut[2];
    for (size_t i = 0, count = cut_windows(next, times, cut); i < count; i++) {
        TC_THEN(status, erase_within(cut[i], times, salts, source, draft, &table));
    }
    tc_columnar_free(&table);
    bool in_views_alone = times.from < tc_state_windows_from(next);
    for (uint32_t series = 1;
         (draft->changed || in_views_alone) && series < tc_state_series_count(next); series++) {
        TC_THEN(status, erase_view(series, times, draft));
    }
    if (draft->changed && !tc_range_is_empty(erased) && tc_state_format(next) > 1) {
        /* Future-dated points must not close the present to relays. The frontier cannot tell which
         * those are, since a relay can hold it back. */
        int64_t present = tc_grid_cell(tc_state_grid(next, TC_BASE_SERIES), now_ns);
        if (erased.from <= present) {
            next->relay_from = TC_MAX(next->relay_from, TC_MIN(erased.to, present + 1));
        }
    }
    tc_range left = tc_state_windows(next);
    next->frontier = tc_range_is_empty(left) ? -TC_MAX_WINDOW : TC_MIN(next->frontier, left.to - 1);
    return status;
}
