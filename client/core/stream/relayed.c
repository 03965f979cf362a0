#include "client/core/stream/relayed.h"

#include "client/core/stream/manifest.h"
#include "client/core/stream/timed_writer.h"

int64_t tc_relayed_first_window(const tc_state *state)
{
    tc_range open = tc_grid_inside(tc_state_grid(state, TC_BASE_SERIES),
                                   (tc_range){state->decay.writable_ns, TC_TIME_MAX});
    int64_t first = TC_MAX(state->relay_from, state->decay.chunks_before);
    return state->decay.writable_ns > TC_TIME_MIN ? TC_MAX(first, open.from) : first;
}

static int compare_runs(const void *left, const void *right)
{
    return TC_COMPARE(((const tc_run *)left)->windows.from, ((const tc_run *)right)->windows.from);
}

/* Gives the log's sound entries as runs, in order of time. */
static tc_status list_added(const tc_state *state, bool skip_unsound, tc_runs *added)
{
    const tc_stream_config *config = &state->definition->config;
    int64_t from_ns;
    uint32_t generation = tc_stream_config_frame_generation(config, &from_ns);
    TC_EACH (entry, &state->relay_log) {
        tc_run run = {entry->windows, entry->columns, .generation = generation};
        memcpy(&run.salt, entry->salt, sizeof run.salt);
        TC_TRY(TC_PUSH(added, run));
    }
    TC_SORT(added, compare_runs);
    tc_range open = tc_manifest_possible_windows(state, TC_BASE_SERIES);
    open.from = TC_MAX(open.from, tc_relayed_first_window(state));
    open.from = TC_MAX(open.from, tc_timed_first_window(config, TC_BASE_SERIES, from_ns));
    size_t columns =
               state->definition->keyring.is_relay ? TC_MAX_COLUMNS : tc_state_column_count(state),
           kept = 0;
    TC_EACH (run, added) {
        if (run->windows.from >= open.from && run->windows.to <= open.to &&
            run->columns <= columns &&
            tc_runs_over(tc_state_runs(state, TC_BASE_SERIES), run->windows).count == 0) {
            open.from = run->windows.to;
            added->items[kept++] = *run;
        } else if (!skip_unsound) {
            return TC_FAIL(TC_ERR_VERIFY, "a relay has added windows that it may not");
        }
    }
    added->count = kept;
    return TC_OK;
}

static tc_status add_windows(const tc_runs *added, tc_state *state)
{
    const tc_runs *stored = tc_state_runs(state->written, TC_BASE_SERIES);
    tc_run_tree **tree = &state->trees[TC_BASE_SERIES];
    tc_run_tree_release(*tree);
    TC_TRY(tc_run_tree_new(NULL, tree));
    (*tree)->has_untagged = true;
    for (size_t old = 0, new = 0; old < stored->count || new < added->count;) {
        bool old_first =
            new == added->count ||
            (old < stored->count && compare_runs(&stored->items[old], &added->items[new]) < 0);
        TC_TRY(tc_runs_append(&(*tree)->runs,
                              old_first ? &stored->items[old++] : &added->items[new ++]));
    }
    return TC_OK;
}

static tc_status withdraw_buckets(const tc_runs *added, uint32_t series, tc_span *scratch,
                                  tc_state *state)
{
    const tc_series *view = tc_state_series(state, series);
    size_t count = 0;
    TC_EACH (run, added) {
        tc_range buckets = tc_grid_touched(
            &view->grid, tc_grid_times(tc_state_grid(state, TC_BASE_SERIES), run->windows));
        buckets.from = TC_MAX(buckets.from, view->first);
        scratch[count] = (tc_span){.windows = buckets};
        count += !tc_range_is_empty(buckets);
    }
    const tc_run_tree *stored = state->written->trees[series];
    tc_run_tree **tree = &state->trees[series];
    tc_run_tree_release(*tree);
    TC_TRY(tc_run_tree_new(&stored->runs, tree));
    (*tree)->has_untagged = stored->has_untagged;
    return tc_runs_withdraw(&(*tree)->runs, scratch, tc_spans_join(scratch, count), true);
}

static tc_status apply(const tc_runs *added, int64_t frontier, tc_state *state)
{
    /* A relay says which windows were not future-dated, and can move the frontier no further. */
    state->frontier = TC_MAX(state->frontier, TC_MIN(frontier, tc_runs_span(added).to - 1));
    state->closed_ns = TC_TIME_MIN;
    tc_span *scratch;
    TC_TRY(TC_NEW(scratch, added->count));
    tc_status status = add_windows(added, state);
    for (uint32_t series = 1; series < tc_state_series_count(state); series++) {
        TC_THEN(status, withdraw_buckets(added, series, scratch, state));
    }
    free(scratch);
    return status;
}

tc_status tc_relayed_apply(tc_state *state, int64_t frontier, bool skip_unsound)
{
    if (state->written->tail.segments > 0) {
        return TC_FAIL(TC_ERR_VERIFY, "a relay has signed a manifest with an open window");
    }
    tc_state_share_contents(state, state->written);
    tc_runs added = {0};
    tc_status status = list_added(state, skip_unsound, &added);
    if (status == TC_OK && added.count > 0) {
        status = apply(&added, frontier, state);
    }
    TC_VEC_FREE(&added);
    return status;
}
