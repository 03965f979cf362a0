#include "client/sdk/write/stream_queue.h"

#include "base/name.h"
#include "client/core/values/kernels.h"

tc_status tc_stream_queue_new(tc_stream *stream, tc_tally *tally, tc_stream_queue **stream_queue)
{
    TC_TRY(TC_NEW(*stream_queue, 1));
    (*stream_queue)->stream = tc_stream_retain(stream);
    (*stream_queue)->tally = tally;
    (*stream_queue)->newest_ns = (*stream_queue)->intake.times.from = TC_TIME_MIN;
    return TC_OK;
}

void tc_stream_queue_free(tc_stream_queue *stream_queue)
{
    TC_EACH (column, &stream_queue->columns) {
        tc_points_free(&(*column)->queue);
        tc_points_free(&(*column)->held);
        free(*column);
    }
    TC_VEC_FREE(&stream_queue->columns);
    TC_VEC_FREE(&stream_queue->intake_columns);
    tc_map_free(&stream_queue->names);
    tc_write_free(&stream_queue->write);
    tc_maintenance_free(&stream_queue->maintenance);
    tc_buf_free(&stream_queue->why);
    tc_stream_close(stream_queue->stream);
    free(stream_queue);
}

tc_status tc_stream_queue_column(tc_stream_queue *stream_queue, tc_writer *writer, const char *name,
                                 tc_column **column)
{
    size_t number = tc_map_find(&stream_queue->names, tc_bytes_text(name));
    if (number != TC_MAP_MISSING) {
        *column = stream_queue->columns.items[number];
        return TC_OK;
    }
    TC_TRY(tc_name_check_column(tc_bytes_text(name)));
    if (stream_queue->columns.count == TC_MAX_COLUMNS) {
        return TC_FAIL(TC_ERR_LIMIT, "a stream has at most %d columns", TC_MAX_COLUMNS);
    }
    TC_TRY(TC_RESERVE(&stream_queue->columns, 1));
    TC_TRY(TC_NEW(*column, 1));
    tc_status status = tc_map_add(&stream_queue->names, tc_bytes_text(name), &number);
    if (status != TC_OK) {
        free(*column);
        *column = NULL;
        return status;
    }
    (*column)->writer = writer;
    stream_queue->columns.items[stream_queue->columns.count++] = *column;
    return TC_OK;
}

size_t tc_stream_queue_point_count(const tc_stream_queue *stream_queue)
{
    size_t count = 0;
    TC_EACH (column, &stream_queue->columns) {
        count += (*column)->queue.count;
    }
    return count;
}

static bool is_writing(const tc_stream_queue *stream_queue)
{
    return stream_queue->write.windows.count > 0;
}

static tc_status plan(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    tc_stream_queue *stream_queue = (tc_stream_queue *)change;
    TC_TRY(tc_write_plan(&stream_queue->write, state, &stream_queue->intake, asks));
    *idle = !is_writing(stream_queue);
    return *idle && stream_queue->kind != TC_MAKE_ROOM
               ? tc_maintenance_plan(&stream_queue->maintenance, state, asks, idle)
               : TC_OK;
}

static tc_status build(tc_change *change, tc_source *source, tc_draft *draft)
{
    tc_stream_queue *stream_queue = (tc_stream_queue *)change;
    if (!is_writing(stream_queue)) {
        return tc_maintenance_build(&stream_queue->maintenance, &stream_queue->salts, source,
                                    draft);
    }
    TC_TRY(tc_write_build(&stream_queue->write, &stream_queue->intake, &stream_queue->salts, source,
                          draft));
    if (stream_queue->write.cut_short) {
        change->job.stage = TC_JOB_CUT_SHORT;
    }
    return TC_OK;
}

static void settle(tc_change *change, bool stored)
{
    tc_stream_queue *stream_queue = (tc_stream_queue *)change;
    if (!stored) {
        stream_queue->salts = (tc_salts){0};
    }
    if (!is_writing(stream_queue)) {
        tc_maintenance_settle(&stream_queue->maintenance, stored);
    } else if (stored) {
        stream_queue->intake.times.from =
            TC_MAX(stream_queue->intake.times.from, stream_queue->write.until_ns);
        stream_queue->tally->added += stream_queue->write.tally.added;
        stream_queue->tally->changed += stream_queue->write.tally.changed;
        stream_queue->tally->unchanged += stream_queue->write.tally.unchanged;
    }
}

tc_status tc_stream_queue_begin(tc_stream_queue *stream_queue, tc_flush_kind kind, bool bulk,
                                bool keep_duplicates)
{
    static const tc_change_type type = {plan, build, settle, false, TC_BROKEN_FAIL};
    stream_queue->intake.times = (tc_range){TC_TIME_MIN, TC_TIME_MAX};
    stream_queue->intake_columns.count = 0;
    for (size_t i = 0; i < stream_queue->columns.count; i++) {
        tc_points *queue = &stream_queue->columns.items[i]->queue;
        bool in_order = stream_queue->columns.items[i]->rising >= queue->count;
        stream_queue->columns.items[i]->rising = 0;
        if (!in_order) {
            TC_TRY(tc_points_sort(queue));
        }
        if (!in_order && !keep_duplicates) {
            tc_points_keep_last(queue);
        }
        if (queue->count > 0) {
            TC_TRY(TC_PUSH(&stream_queue->intake_columns,
                           (tc_intake_column){tc_map_text(&stream_queue->names, i), *queue}));
        }
    }
    bool has_points = stream_queue->intake_columns.count > 0;
    stream_queue->kind = kind;
    stream_queue->intake = (tc_write_input){stream_queue->intake_columns.items,
                                            stream_queue->intake_columns.count,
                                            stream_queue->intake.times,
                                            tc_clock_now_ns(),
                                            bulk,
                                            kind == TC_FINISH};
    stream_queue->newest_ns =
        TC_MAX(stream_queue->newest_ns, tc_intake_newest(&stream_queue->intake));
    stream_queue->owes_maintenance = stream_queue->owes_maintenance || has_points;
    tc_maintenance_begin(&stream_queue->maintenance,
                         kind == TC_FINISH ? TC_TIME_MAX : stream_queue->newest_ns);
    tc_change_init(&stream_queue->change, &type, stream_queue->stream, !has_points);
    stream_queue->change.why = &stream_queue->why;
    stream_queue->change.finished =
        !has_points && kind != TC_FINISH && !(kind == TC_FLUSH && stream_queue->owes_maintenance);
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

tc_status tc_stream_queue_end(tc_stream_queue *stream_queue, bool succeeded)
{
    tc_status status = TC_OK;
    TC_EACH (column, &stream_queue->columns) {
        TC_THEN(status, end_column(*column, stream_queue->intake.times.from));
    }
    if (succeeded && stream_queue->kind != TC_MAKE_ROOM) {
        stream_queue->owes_maintenance = false;
        stream_queue->newest_ns = TC_TIME_MIN;
    }
    stream_queue->intake.times.from = TC_TIME_MIN;
    return status;
}

tc_status tc_stream_queue_hold(tc_stream_queue *stream_queue, bool whole_window, bool apply,
                               size_t *count)
{
    tc_state *state = whole_window ? tc_stream_state(stream_queue->stream) : NULL;
    tc_status status = TC_OK;
    TC_EACH (column, &stream_queue->columns) {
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
