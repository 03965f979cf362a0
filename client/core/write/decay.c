#include "client/core/write/decay.h"

#include "client/core/stream/timed_writer.h"
#include "client/core/write/view.h"

int64_t tc_decay_due(tc_period keep, int64_t now_ns)
{
    int64_t time_ns;
    return keep.count > 0 && tc_period_move(keep, -1, now_ns, &time_ns) ? time_ns : TC_TIME_MIN;
}

static int64_t windows_due(const tc_state *state, int64_t now_ns)
{
    return tc_decay_due(state->definition->config.keep_windows, now_ns);
}

int64_t tc_decay_points_due(const tc_state *state, int64_t now_ns)
{
    return TC_MAX(tc_decay_due(state->definition->config.keep_points, now_ns),
                  windows_due(state, now_ns));
}

tc_status tc_decay_check_writable(const tc_state *state, int64_t time_ns)
{
    TC_TRY(tc_timed_check_change(state, time_ns));
    if (time_ns >= state->decay.writable_ns) {
        return TC_OK;
    }
    char border[TC_TEXT_BYTES];
    tc_time_format(state->definition->zone, state->decay.writable_ns, border);
    return TC_FAIL(TC_ERR_INVALID,
                   "the data before %s has decayed or lies in a bucket with some that has, and can "
                   "no longer be changed",
                   border);
}

/* The end of the last record that ends by this time and comes before any open window; at least
 * `least`. So empty time never decays, and stays open to writes. */
static int64_t records_until(const tc_state *state, int64_t time_ns, int64_t least)
{
    int64_t window = tc_grid_cell(tc_state_grid(state, TC_BASE_SERIES), time_ns);
    window = TC_MIN(window, tc_state_next_open(state, -TC_MAX_WINDOW));
    const tc_run *last = tc_runs_before(tc_state_runs(state, TC_BASE_SERIES), window);
    return last != NULL ? TC_MAX(TC_MIN(last->windows.to, window), least) : least;
}

/* The start of the first pending bucket before a time; with `if_stranded`, of the first that could
 * no longer be built. */
static int64_t first_pending(const tc_state *state, int64_t before_ns, bool if_stranded)
{
    int64_t first_ns = before_ns;
    for (uint32_t series = 1; series < tc_state_series_count(state) && before_ns > TC_TIME_MIN;
         series++) {
        const tc_series *view = tc_state_series(state, series);
        tc_range before = tc_grid_touched(&view->grid, (tc_range){TC_TIME_MIN, before_ns});
        tc_runs runs = tc_runs_over(tc_state_runs(state, series), before);
        TC_EACH (run, &runs) {
            tc_range pending =
                tc_run_is_pending(run) ? tc_range_clip(run->windows, before) : (tc_range){0};
            while (if_stranded && pending.from < pending.to &&
                   tc_view_can_build(state, view, pending.from)) {
                pending.from++;
            }
            first_ns = tc_range_is_empty(pending)
                           ? first_ns
                           : TC_MIN(first_ns, tc_grid_start(&view->grid, pending.from));
        }
    }
    return first_ns;
}

/* A bucket that could not be published again must not be withdrawn. */
static int64_t writable_from(const tc_state *state)
{
    int64_t points_ns = tc_state_points_from(state), windows_ns = tc_state_windows_from(state),
            from_ns = points_ns;
    for (uint32_t series = 1; series < tc_state_series_count(state); series++) {
        const tc_series *view = tc_state_series(state, series);
        int64_t last = tc_grid_cell(&view->grid, points_ns - 1);
        if (last >= view->first && !tc_view_can_build(state, view, last)) {
            from_ns = TC_MAX(from_ns, tc_grid_start(&view->grid, last + 1));
        }
        /* A year that was shared later holds decayed windows and the present too, so it stays open.
         */
        last = tc_grid_cell(&view->grid, windows_ns - (windows_ns > TC_TIME_MIN));
        if (windows_ns > TC_TIME_MIN && last >= view->first &&
            (series <= TC_DAY_VIEW || !tc_view_can_build(state, view, last))) {
            from_ns = TC_MAX(from_ns, tc_grid_start(&view->grid, last + 1));
        }
    }
    return from_ns;
}

tc_status tc_decay_build(int64_t now_ns, tc_draft *draft)
{
    tc_state *next = draft->next;
    tc_decay before = next->decay, *decay = &next->decay;
    decay->chunks_before =
        records_until(next, tc_decay_points_due(next, now_ns), before.chunks_before);
    int64_t kept_ns = first_pending(next, tc_state_points_from(next), true);
    decay->chunks_before = records_until(next, kept_ns, before.chunks_before);

    kept_ns = TC_MIN(windows_due(next, now_ns), tc_state_points_from(next));
    decay->windows_before =
        records_until(next, first_pending(next, kept_ns, false), before.windows_before);
    if (decay->chunks_before == before.chunks_before &&
        decay->windows_before == before.windows_before) {
        return TC_OK;
    }
    decay->writable_ns = TC_MAX(writable_from(next), before.writable_ns);
    if (decay->writable_ns > now_ns) {
        return TC_OK; /* it would close the present to writes, so it waits */
    }
    draft->changed = draft->commit.reclaim = true;

    tc_range chunks = {TC_MAX(before.chunks_before, decay->windows_before), decay->chunks_before};
    for (uint32_t group = 0; !tc_range_is_empty(chunks) && group < tc_state_group_count(next);
         group++) {
        TC_TRY(TC_PUSH(&draft->commit.chunk_deletes, (tc_span){{TC_BASE_SERIES, group}, chunks}));
    }
    if (!tc_range_is_empty(chunks) && tc_state_is_attested(next)) {
        TC_TRY(TC_PUSH(&draft->commit.deletes, (tc_span){TC_PROOF_TRACK, chunks}));
    }
    return tc_draft_remove(draft, TC_BASE_SERIES,
                           (tc_range){-TC_MAX_WINDOW, decay->windows_before});
}
