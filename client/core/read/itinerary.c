#include "client/core/read/itinerary.h"

/* As many as lie under one of the index's lowest nodes. The server finds a sum as the difference of
 * two prefixes, so consecutive sums between them draw on every higher node too. */
enum {
    WINDOWS_TO_A_SUM = 64
};

static void seek(const tc_state *state, uint32_t series, int64_t from, tc_leg *leg)
{
    leg->run = NULL;
    leg->times = (tc_range){0};
    while (from < leg->wanted.to) {
        tc_range granted = tc_definition_readable(state->definition, series, from);
        tc_range readable = tc_range_clip(granted, leg->wanted);
        tc_range left = {TC_MAX(from, readable.from), readable.to};
        tc_runs runs = tc_range_is_empty(left) ? (tc_runs){0}
                                               : tc_runs_over(tc_state_runs(state, series), left);
        TC_EACH (run, &runs) {
            if (!tc_run_is_pending(run)) {
                leg->readable = readable;
                leg->run = run;
                leg->next = TC_MAX(run->windows.from, left.from);
                leg->times = tc_grid_times(tc_state_grid(state, series),
                                           (tc_range){leg->next, leg->next + 1});
                return;
            }
        }
        from = granted.to;
    }
}

void tc_itinerary_begin(const tc_state *state, tc_range windows, tc_itinerary *itinerary)
{
    *itinerary = (tc_itinerary){state, .has_tail = tc_state_tail_in(state, windows)};
    tc_range times = tc_grid_times(tc_state_grid(state, TC_BASE_SERIES), windows);
    for (uint32_t series = 0; !tc_range_is_empty(windows) && series < tc_state_series_count(state);
         series++) {
        tc_leg *leg = &itinerary->legs[series];
        leg->wanted = series == TC_BASE_SERIES
                          ? windows
                          : tc_grid_inside(tc_state_grid(state, series), times);
        seek(state, series, leg->wanted.from, leg);
        leg->unsummed = leg->next;
    }
}

/* Queries sum across empty windows, so a record that was slipped in there would count. */
static tc_range with_gaps(const tc_runs *runs, tc_range windows)
{
    const tc_run *before = tc_runs_before(runs, windows.from);
    tc_runs after = tc_runs_over(runs, (tc_range){windows.to, TC_MAX_WINDOW});
    return (tc_range){before != NULL ? TC_MIN(before->windows.to, windows.from) : -TC_MAX_WINDOW,
                      after.count > 0 ? TC_MAX(after.items[0].windows.from, windows.to)
                                      : TC_MAX_WINDOW};
}

static tc_stop take_record(tc_itinerary *itinerary, uint32_t series)
{
    const tc_state *state = itinerary->state;
    tc_leg *leg = &itinerary->legs[series];
    tc_stop stop = {TC_STOP_RECORD, series, {leg->next, leg->next + 1}, leg->run};
    tc_range stretch = {leg->unsummed, stop.windows.to}, readable = leg->readable;
    seek(state, series, stretch.to, leg);
    if (leg->run == NULL || leg->next != stretch.to || stretch.to % WINDOWS_TO_A_SUM == 0 ||
        leg->run->generation != stop.run->generation || leg->run->tagged != stop.run->tagged) {
        tc_range summed = with_gaps(tc_state_runs(state, series), stretch);
        itinerary->sum = (tc_stop){TC_STOP_SUM, series, .windows = tc_range_clip(summed, readable)};
        itinerary->has_sum = (tc_state_series(state, series)->parts & TC_DIGEST_PARTS) != 0;
        leg->unsummed = leg->next;
    }
    return stop;
}

bool tc_itinerary_next(tc_itinerary *itinerary, tc_stop *stop)
{
    const tc_state *state = itinerary->state;
    if (itinerary->has_sum) {
        itinerary->has_sum = false;
        *stop = itinerary->sum;
        return true;
    }
    const tc_leg *base = &itinerary->legs[TC_BASE_SERIES];
    int64_t tail = state->tail.window;
    bool tail_is_next = itinerary->has_tail && (base->run == NULL || tail < base->next);
    int64_t next_points_ns = tail_is_next
                                 ? tc_grid_start(tc_state_grid(state, TC_BASE_SERIES), tail)
                             : base->run != NULL ? base->times.from
                                                 : TC_TIME_MAX;
    for (uint32_t series = 1; series < tc_state_series_count(state); series++) {
        const tc_leg *view = &itinerary->legs[series];
        if (view->run != NULL && view->times.to <= next_points_ns) {
            *stop = take_record(itinerary, series);
            return true;
        }
    }
    if (tail_is_next) {
        itinerary->has_tail = false;
        *stop = (tc_stop){TC_STOP_TAIL, TC_BASE_SERIES, .windows = {tail, tail + 1}};
        return true;
    }
    if (base->run == NULL) {
        return false;
    }
    *stop = take_record(itinerary, TC_BASE_SERIES);
    return true;
}
