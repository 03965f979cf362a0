#include "client/sdk/write/lane.h"

#include "base/name.h"
#include "client/core/values/kernels.h"

tc_status tc_lane_new(tc_stream *stream, tc_tally *tally, tc_lane **lane)
{
    TC_TRY(TC_NEW(*lane, 1));
    (*lane)->stream = tc_stream_retain(stream);
    (*lane)->tally = tally;
    (*lane)->newest_ns = (*lane)->intake.times.from = TC_TIME_MIN;
    return TC_OK;
}

void tc_lane_free(tc_lane *lane)
{
    TC_EACH (column, &lane->columns) {
        tc_points_free(&(*column)->queue);
        tc_points_free(&(*column)->held);
        free(*column);
    }
    TC_VEC_FREE(&lane->columns);
    TC_VEC_FREE(&lane->intake_columns);
    tc_map_free(&lane->names);
    tc_write_free(&lane->write);
    tc_upkeep_free(&lane->upkeep);
    tc_buf_free(&lane->why);
    tc_stream_close(lane->stream);
    free(lane);
}

tc_status tc_lane_column(tc_lane *lane, tc_writer *writer, const char *name, tc_column **column)
{
    size_t number = tc_map_find(&lane->names, tc_bytes_text(name));
    if (number != TC_MAP_MISSING) {
        *column = lane->columns.items[number];
        return TC_OK;
    }
    TC_TRY(tc_name_check_column(tc_bytes_text(name)));
    if (lane->columns.count == TC_MAX_COLUMNS) {
        return TC_FAIL(TC_ERR_LIMIT, "a stream has at most %d columns", TC_MAX_COLUMNS);
    }
    TC_TRY(TC_RESERVE(&lane->columns, 1));
    TC_TRY(TC_NEW(*column, 1));
    tc_status status = tc_map_add(&lane->names, tc_bytes_text(name), &number);
    if (status != TC_OK) {
        free(*column);
        *column = NULL;
        return status;
    }
    (*column)->writer = writer;
    lane->columns.items[lane->columns.count++] = *column;
    return TC_OK;
}

size_t tc_lane_queued(const tc_lane *lane)
{
    size_t count = 0;
    TC_EACH (column, &lane->columns) {
        count += (*column)->queue.count;
    }
    return count;
}

static bool is_writing(const tc_lane *lane)
{
    return lane->write.windows.count > 0;
}

static tc_status plan(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    tc_lane *lane = (tc_lane *)change;
    TC_TRY(tc_write_plan(&lane->write, state, &lane->intake, asks));
    *idle = !is_writing(lane);
    return *idle && lane->kind != TC_MAKE_ROOM ? tc_upkeep_plan(&lane->upkeep, state, asks, idle)
                                               : TC_OK;
}

static tc_status build(tc_change *change, tc_source *source, tc_draft *draft)
{
    tc_lane *lane = (tc_lane *)change;
    if (!is_writing(lane)) {
        return tc_upkeep_build(&lane->upkeep, &lane->salts, source, draft);
    }
    TC_TRY(tc_write_build(&lane->write, &lane->intake, &lane->salts, source, draft));
    change->job.cut_short = lane->write.cut_short;
    return TC_OK;
}

static void settle(tc_change *change, bool stored)
{
    tc_lane *lane = (tc_lane *)change;
    if (!stored) {
        lane->salts = (tc_salts){0};
    }
    if (!is_writing(lane)) {
        tc_upkeep_settle(&lane->upkeep, stored);
    } else if (stored) {
        lane->intake.times.from = TC_MAX(lane->intake.times.from, lane->write.until_ns);
        lane->tally->added += lane->write.tally.added;
        lane->tally->changed += lane->write.tally.changed;
        lane->tally->unchanged += lane->write.tally.unchanged;
    }
}

tc_status tc_lane_begin(tc_lane *lane, tc_flush_kind kind, bool bulk, bool keep_duplicates)
{
    static const tc_change_type type = {plan, build, settle, false, TC_BROKEN_FAILS};
    lane->intake.times = (tc_range){TC_TIME_MIN, TC_TIME_MAX};
    lane->intake_columns.count = 0;
    for (size_t i = 0; i < lane->columns.count; i++) {
        tc_points *queue = &lane->columns.items[i]->queue;
        bool in_order = lane->columns.items[i]->rising >= queue->count;
        lane->columns.items[i]->rising = 0;
        TC_TRY(in_order ? TC_OK : tc_points_sort(queue));
        if (!in_order && !keep_duplicates) {
            tc_points_keep_last(queue);
        }
        if (queue->count > 0) {
            TC_TRY(TC_PUSH(&lane->intake_columns,
                           (tc_intake_column){tc_map_text(&lane->names, i), *queue}));
        }
    }
    bool has_points = lane->intake_columns.count > 0;
    lane->kind = kind;
    lane->intake = (tc_intake){lane->intake_columns.items,
                               lane->intake_columns.count,
                               lane->intake.times,
                               tc_clock_now_ns(),
                               bulk,
                               kind == TC_FINISH};
    lane->newest_ns = TC_MAX(lane->newest_ns, tc_intake_newest(&lane->intake));
    lane->owes_upkeep = lane->owes_upkeep || has_points;
    tc_upkeep_begin(&lane->upkeep, kind == TC_FINISH ? TC_TIME_MAX : lane->newest_ns);
    tc_change_init(&lane->change, &type, lane->stream, !has_points);
    lane->change.why = &lane->why;
    lane->change.finished =
        !has_points && kind != TC_FINISH && !(kind == TC_FLUSH && lane->owes_upkeep);
    return TC_OK;
}

static tc_status end_column(tc_column *column, int64_t written_until_ns)
{
    tc_points *queue = &column->queue;
    size_t used = queue->count + column->held.count;
    if (written_until_ns > TC_TIME_MIN) {
        tc_points_remove(queue, 0, tc_points_before(queue, written_until_ns));
    }
    /* Room is kept only in proportion to use, so that it cannot pile up over many columns. */
    if (queue->count == 0 && queue->capacity > 2 * used) {
        tc_points_free(queue);
    }
    TC_TRY(tc_points_append(queue, &column->held));
    tc_points_free(&column->held);
    column->rising = tc_kernels()->is_rising(queue->times, queue->count) ? queue->count : 0;
    return TC_OK;
}

tc_status tc_lane_end(tc_lane *lane, bool succeeded)
{
    tc_status status = TC_OK;
    TC_EACH (column, &lane->columns) {
        TC_THEN(status, end_column(*column, lane->intake.times.from));
    }
    if (succeeded && lane->kind != TC_MAKE_ROOM) {
        lane->owes_upkeep = false;
        lane->newest_ns = TC_TIME_MIN;
    }
    lane->intake.times.from = TC_TIME_MIN;
    return status;
}

tc_status tc_lane_hold(tc_lane *lane, bool whole_window, bool apply, size_t *count)
{
    tc_state *state = whole_window ? tc_stream_state(lane->stream) : NULL;
    tc_status status = TC_OK;
    TC_EACH (column, &lane->columns) {
        tc_points *queue = &(*column)->queue;
        if (queue->count == 0) {
            continue;
        }
        tc_range times = {queue->times[queue->count - 1], queue->times[queue->count - 1] + 1};
        if (tc_state_exists(state)) {
            const tc_grid *grid = tc_state_grid(state, TC_BASE_SERIES);
            times = tc_grid_times(grid, tc_grid_touched(grid, times));
        }
        size_t first = queue->count;
        while (first > 0 && tc_range_has(times, queue->times[first - 1])) {
            first--;
        }
        tc_points latest = tc_points_slice(queue, first, queue->count);
        *count += latest.count;
        if (apply && TC_THEN(status, tc_points_append(&(*column)->held, &latest)) == TC_OK) {
            queue->count = first;
        }
    }
    tc_state_release(state);
    return status;
}
