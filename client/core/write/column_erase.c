#include "client/core/write/column_erase.h"

#include "client/core/write/erase.h"
#include "client/core/write/rewrite.h"

void tc_column_erase_free(tc_column_erase *erase)
{
    TC_VEC_FREE(&erase->windows);
}

/* A salt encrypts a window once, so a window that has kept its salt has kept its contents. */
static tc_range new_windows(const tc_runs *earlier, const tc_run *run)
{
    tc_range found = {0};
    int64_t from = run->windows.from;
    tc_runs overlapping = tc_runs_over(earlier, run->windows);
    TC_EACH (old, &overlapping) {
        if (!tc_run_is_pending(old) && TC_SAME(old->salt, run->salt)) {
            found = tc_range_hull(found, (tc_range){from, old->windows.from});
            from = old->windows.to;
        }
    }
    return tc_range_hull(found, (tc_range){from, run->windows.to});
}

tc_range tc_column_erase_written_since(const tc_state *earlier, const tc_state *later)
{
    /* Another definition may have other series. */
    if (!TC_SAME(earlier->definition->hash, later->definition->hash)) {
        return (tc_range){TC_TIME_MIN, TC_TIME_MAX};
    }
    tc_range times = {0};
    for (uint32_t series = 0; series < tc_state_series_count(later); series++) {
        tc_range windows = series == TC_BASE_SERIES ? tc_state_open_windows(later) : (tc_range){0};
        TC_EACH (run, tc_state_runs(later, series)) {
            if (!tc_run_is_pending(run)) {
                windows = tc_range_hull(windows, new_windows(tc_state_runs(earlier, series), run));
            }
        }
        if (!tc_range_is_empty(windows)) {
            times = tc_range_hull(times, tc_grid_times(tc_state_grid(later, series), windows));
        }
    }
    return times;
}

/* The base series, and then the views by length, since each is built from the finer ones. */
static uint32_t series_at(const tc_state *state, uint32_t rank)
{
    for (uint32_t series = 1; series < tc_state_series_count(state); series++) {
        int64_t length_ns = tc_period_nominal_ns(tc_state_grid(state, series)->period);
        uint32_t earlier = 1;
        for (uint32_t other = 1; other < tc_state_series_count(state); other++) {
            int64_t other_ns = tc_period_nominal_ns(tc_state_grid(state, other)->period);
            earlier += other_ns < length_ns || (other_ns == length_ns && other < series);
        }
        if (earlier == rank) {
            return series;
        }
    }
    return TC_BASE_SERIES;
}

/* The first window in a range that may have points of the columns; else TC_MAX_WINDOW. */
static int64_t next_window(const tc_column_erase *erase, const tc_state *state, tc_range windows)
{
    int64_t found = TC_MAX_WINDOW;
    tc_runs runs = tc_runs_over(tc_state_runs(state, erase->series), windows);
    TC_EACH (run, &runs) {
        if (!tc_run_is_pending(run) && tc_state_run_has(state, run, &erase->columns)) {
            found = TC_MAX(run->windows.from, windows.from);
            break;
        }
    }
    TC_EACH (open, &state->open) {
        if (erase->series == TC_BASE_SERIES && tc_range_has(windows, open->window) &&
            tc_state_window_has(state, open->window, &erase->columns)) {
            found = TC_MIN(found, open->window);
        }
    }
    return found;
}

static tc_selection select_view(const tc_state *state, uint32_t series)
{
    tc_selection selection = {state, .as_writer = true};
    tc_series_columns(tc_state_series(state, series), tc_state_column_count(state),
                      &selection.columns);
    return selection;
}

static tc_rewrite rewrite_of(const tc_column_erase *erase, int64_t window)
{
    return (tc_rewrite){window, &erase->columns, .erased = erase->times};
}

static tc_status plan_series(tc_column_erase *erase, const tc_state *state, tc_asks *asks)
{
    const tc_grid *grid = tc_state_grid(state, erase->series);
    tc_range windows = erase->series == TC_BASE_SERIES ? tc_grid_touched(grid, erase->times)
                                                       : tc_grid_inside(grid, erase->times);
    if (!tc_range_is_empty(erase->revisited)) {
        windows = tc_range_clip(windows, tc_grid_touched(grid, erase->revisited));
    }
    windows.from = TC_MAX(windows.from, erase->built.offset - TC_MAX_WINDOW);

    tc_selection view = select_view(state, erase->series);
    size_t most = TC_COMMIT_TARGET_CELLS / TC_MAX(tc_state_column_count(state), (size_t)32);
    for (int64_t window; erase->windows.count < most &&
                         (window = next_window(erase, state, windows)) < TC_MAX_WINDOW;
         windows.from = window + 1) {
        tc_rewrite rewrite = rewrite_of(erase, window);
        TC_TRY(TC_PUSH(&erase->windows, window));
        TC_TRY(
            erase->series == TC_BASE_SERIES
                ? tc_rewrite_ask(&rewrite, state, asks)
                : tc_fetch_ask_records(&view, erase->series, (tc_range){window, window + 1}, asks));
    }
    return TC_OK;
}

tc_status tc_column_erase_plan(tc_column_erase *erase, const tc_state *state, tc_asks *asks)
{
    TC_ASSERT(state->tail.segments == 0);
    TC_TRY(tc_erase_check(state, &erase->columns, erase->times));
    erase->windows.count = 0;
    for (erase->built = erase->done; erase->built.series_done < tc_state_series_count(state);) {
        erase->series = series_at(state, erase->built.series_done);
        TC_TRY(plan_series(erase, state, asks));
        if (erase->windows.count > 0) {
            break;
        }
        erase->built = (tc_column_erase_progress){.series_done = erase->built.series_done + 1};
    }
    return TC_OK;
}

/* A bucket that could not be built again is cleared in its turn, if it lies inside the range. One
 * that the range cuts can be built again. */
static tc_status withdraw(const tc_column_erase *erase, tc_range changed, tc_draft *draft)
{
    if (erase->is_unread || tc_range_is_empty(changed)) {
        return TC_OK;
    }
    if (erase->series == TC_BASE_SERIES && changed.from >= draft->next->decay.writable_ns) {
        return tc_draft_withdraw(draft, changed);
    }
    const int64_t ends[] = {erase->times.from, erase->times.to};
    for (uint32_t series = 1; series < tc_state_series_count(draft->next); series++) {
        const tc_grid *grid = tc_state_grid(draft->next, series);
        for (size_t i = 0; i < TC_COUNT(ends); i++) {
            int64_t bucket = tc_grid_cell(grid, ends[i]);
            if (!tc_grid_is_border(grid, ends[i]) &&
                tc_range_has(tc_grid_touched(grid, changed), bucket)) {
                TC_TRY(tc_draft_withdraw_buckets(draft, series, (tc_range){bucket, bucket + 1}));
            }
        }
    }
    return TC_OK;
}

/* One bucket without the erased columns. */
typedef struct {
    const tc_column_set *erased;
    uint32_t parts;
    tc_aggregate *aggregates;
    bool differs, has_points;
} cleared_bucket;

static void gather(void *context, const tc_decrypted_record *record)
{
    cleared_bucket *rest = context;
    for (size_t i = 0, first = (size_t)record->place.track.group * TC_GROUP_COLUMNS;
         i < TC_GROUP_COLUMNS; i++) {
        /* A view of sums alone has no count to tell by. */
        bool is_empty =
            tc_aggregate_is_empty(&record->aggregates[i]) && (rest->parts & TC_PART_COUNT) != 0;
        if (tc_column_set_has(rest->erased, first + i)) {
            rest->differs |= !is_empty;
        } else {
            tc_aggregate_merge(&rest->aggregates[first + i], &record->aggregates[i], rest->parts);
            rest->has_points |= !is_empty;
        }
    }
}

static tc_status clear_bucket(const tc_column_erase *erase, int64_t bucket, tc_salts *salts,
                              tc_source *source, tc_draft *draft, tc_range *changed)
{
    const tc_state *state = draft->base;
    const tc_series *view = tc_state_series(state, erase->series);
    tc_selection selection = select_view(state, erase->series);
    tc_range one = {bucket, bucket + 1};
    cleared_bucket rest = {&erase->columns, .parts = view->parts};
    TC_TRY(tc_aggregates_new((size_t)tc_state_group_count(state) * TC_GROUP_COLUMNS, view->parts,
                             view->bounds, &rest.aggregates));
    tc_status status = tc_fetch_read_records(&selection, erase->series, one, &draft->reader, source,
                                             gather, &rest);
    if (status == TC_OK && rest.differs) {
        tc_contents contents = {
            rest.aggregates,
            .revisions = tc_runs_at(tc_state_runs(state, erase->series), bucket)->revisions};
        *changed = tc_grid_times(&view->grid, one);
        status = rest.has_points ? tc_draft_put(draft, erase->series,
                                                &salts->by_series[erase->series], bucket, &contents)
                                 : tc_draft_remove(draft, erase->series, one);
    }
    free(rest.aggregates);
    return status;
}

tc_status tc_column_erase_build(tc_column_erase *erase, tc_salts *salts, tc_source *source,
                                tc_draft *draft, bool *cut_short)
{
    size_t built = 0;
    while (built < erase->windows.count && draft->bytes < TC_COMMIT_TARGET_BYTES) {
        int64_t window = erase->windows.items[built++];
        tc_rewrite rewrite = rewrite_of(erase, window);
        tc_range changed = {0};
        TC_TRY(erase->series == TC_BASE_SERIES
                   ? tc_rewrite_build(&rewrite, salts, source, draft, &(tc_tally){0}, &changed)
                   : clear_bucket(erase, window, salts, source, draft, &changed));
        TC_TRY(withdraw(erase, changed, draft));
        erase->built.offset = window + 1 + TC_MAX_WINDOW;
    }
    *cut_short = built < erase->windows.count;
    return TC_OK;
}
