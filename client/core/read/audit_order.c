#include "client/core/read/audit_order.h"

/* As many as lie under one of the index's lowest nodes. The server finds a sum as the difference of
 * two prefixes, so consecutive sums between them draw on every higher node too. */
enum {
    WINDOWS_TO_A_SUM = 64
};

static void seek(const tc_state *state, uint32_t series, int64_t from, tc_series_cursor *cursor)
{
    cursor->run = NULL;
    cursor->times = (tc_range){0};
    while (from < cursor->wanted.to) {
        tc_range granted = tc_definition_readable(state->definition, series, from);
        tc_range readable = tc_range_clip(granted, cursor->wanted);
        tc_range left = {TC_MAX(from, readable.from), readable.to};
        tc_runs runs = tc_range_is_empty(left) ? (tc_runs){0}
                                               : tc_runs_over(tc_state_runs(state, series), left);
        TC_EACH (run, &runs) {
            if (!tc_run_is_pending(run)) {
                cursor->readable = readable;
                cursor->run = run;
                cursor->next = TC_MAX(run->windows.from, left.from);
                cursor->times = tc_grid_times(tc_state_grid(state, series),
                                              (tc_range){cursor->next, cursor->next + 1});
                return;
            }
        }
        from = granted.to;
    }
}

void tc_audit_order_begin(const tc_state *state, tc_range windows, tc_audit_order *order)
{
    *order = (tc_audit_order){state, .has_tail = tc_state_tail_in(state, windows)};
    tc_range times = tc_grid_times(tc_state_grid(state, TC_BASE_SERIES), windows);
    for (uint32_t series = 0; !tc_range_is_empty(windows) && series < tc_state_series_count(state);
         series++) {
        tc_series_cursor *cursor = &order->cursors[series];
        cursor->wanted = series == TC_BASE_SERIES
                             ? windows
                             : tc_grid_inside(tc_state_grid(state, series), times);
        seek(state, series, cursor->wanted.from, cursor);
        cursor->unsummed = cursor->next;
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

static tc_audit_step take_record(tc_audit_order *order, uint32_t series)
{
    const tc_state *state = order->state;
    tc_series_cursor *cursor = &order->cursors[series];
    tc_audit_step step = {
        TC_AUDIT_STEP_RECORD, series, {cursor->next, cursor->next + 1}, cursor->run};
    tc_range stretch = {cursor->unsummed, step.windows.to}, readable = cursor->readable;
    seek(state, series, stretch.to, cursor);
    if (cursor->run == NULL || cursor->next != stretch.to || stretch.to % WINDOWS_TO_A_SUM == 0 ||
        cursor->run->generation != step.run->generation ||
        cursor->run->tagged != step.run->tagged) {
        tc_range summed = with_gaps(tc_state_runs(state, series), stretch);
        order->sum =
            (tc_audit_step){TC_AUDIT_STEP_SUM, series, .windows = tc_range_clip(summed, readable)};
        order->has_sum = (tc_state_series(state, series)->parts & TC_DIGEST_PARTS) != 0;
        cursor->unsummed = cursor->next;
    }
    return step;
}

bool tc_audit_order_next(tc_audit_order *order, tc_audit_step *step)
{
    const tc_state *state = order->state;
    if (order->has_sum) {
        order->has_sum = false;
        *step = order->sum;
        return true;
    }
    const tc_series_cursor *base = &order->cursors[TC_BASE_SERIES];
    int64_t tail = state->tail.window;
    bool tail_is_next = order->has_tail && (base->run == NULL || tail < base->next);
    int64_t next_points_ns = tail_is_next
                                 ? tc_grid_start(tc_state_grid(state, TC_BASE_SERIES), tail)
                             : base->run != NULL ? base->times.from
                                                 : TC_TIME_MAX;
    for (uint32_t series = 1; series < tc_state_series_count(state); series++) {
        const tc_series_cursor *view = &order->cursors[series];
        if (view->run != NULL && view->times.to <= next_points_ns) {
            *step = take_record(order, series);
            return true;
        }
    }
    if (tail_is_next) {
        order->has_tail = false;
        *step = (tc_audit_step){TC_AUDIT_STEP_TAIL, TC_BASE_SERIES, .windows = {tail, tail + 1}};
        return true;
    }
    if (base->run == NULL) {
        return false;
    }
    *step = take_record(order, TC_BASE_SERIES);
    return true;
}
