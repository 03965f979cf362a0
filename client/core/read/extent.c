#include "client/core/read/extent.h"

/* The unseen windows that may be read, from the first that holds anything to the last. */
static tc_range candidates(const tc_extent *extent, const tc_state *state)
{
    tc_range found = {0};
    for (tc_range unseen = extent->unseen; !tc_range_is_empty(unseen);) {
        tc_range readable = tc_definition_readable(state->definition, TC_BASE_SERIES, unseen.from);
        tc_range part = tc_range_clip(readable, unseen);
        tc_runs runs = tc_runs_over(tc_state_runs(state, TC_BASE_SERIES), part);
        found = tc_range_hull(found, runs.count > 0 ? tc_range_clip(tc_runs_span(&runs), part)
                                                    : (tc_range){0});
        found =
            tc_range_hull(found, (tc_range){state->tail.window,
                                            state->tail.window + tc_state_tail_in(state, part)});
        unseen.from = readable.to;
    }
    return found;
}

bool tc_extent_is_known(const tc_extent *extent, const tc_state *state)
{
    return (extent->has_first && extent->has_last) || tc_range_is_empty(candidates(extent, state));
}

/* The windows to look at next, at most two. */
static size_t next_windows(const tc_extent *extent, tc_range open, int64_t windows[2])
{
    size_t count = 0;
    if (!tc_range_is_empty(open) && !extent->has_first) {
        windows[count++] = open.from++;
    }
    if (!tc_range_is_empty(open) && !extent->has_last) {
        windows[count++] = open.to - 1;
    }
    return count;
}

tc_status tc_extent_ask(const tc_extent *extent, const tc_state *state, tc_asks *asks)
{
    tc_selection selection;
    tc_selection_init(state, false, &selection);
    int64_t windows[2];
    for (size_t i = 0, count = next_windows(extent, candidates(extent, state), windows); i < count;
         i++) {
        tc_range one = {windows[i], windows[i] + 1};
        TC_TRY(tc_state_tail_in(state, one)
                   ? tc_fetch_ask_window(&selection, one.from, asks)
                   : tc_fetch_ask_records(&selection, TC_BASE_SERIES, one, asks));
    }
    return TC_OK;
}

static void widen(void *times, const tc_decrypted_record *record)
{
    *(tc_range *)times = tc_range_hull(*(tc_range *)times, record->chunk.times);
}

static tc_status read_times(tc_cipher *cipher, tc_source *source, int64_t window, tc_range *times)
{
    tc_selection selection;
    tc_selection_init(cipher->state, false, &selection);
    tc_range one = {window, window + 1};
    if (!tc_state_tail_in(cipher->state, one)) {
        return tc_fetch_read_records(&selection, TC_BASE_SERIES, one, cipher, source, widen, times);
    }
    tc_columnar points = {0};
    tc_status status = tc_fetch_read_window(&selection, window, cipher, source, &points);
    *times = tc_columnar_span(&points);
    tc_columnar_free(&points);
    return status;
}

tc_status tc_extent_read(tc_extent *extent, tc_cipher *cipher, tc_source *source)
{
    int64_t windows[2];
    extent->unseen = candidates(extent, cipher->state);
    for (size_t i = 0, count = next_windows(extent, extent->unseen, windows); i < count; i++) {
        tc_range times = {0};
        TC_TRY(read_times(cipher, source, windows[i], &times));
        extent->times = tc_range_hull(extent->times, times);
        if (i == 0 && !extent->has_first) {
            extent->has_first = !tc_range_is_empty(times);
            extent->unseen.from++;
        } else {
            extent->has_last = !tc_range_is_empty(times);
            extent->unseen.to--;
        }
    }
    return TC_OK;
}
