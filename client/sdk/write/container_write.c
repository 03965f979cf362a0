#include "client/sdk/write/container_write.h"

#include "base/clock.h"
#include "client/core/write/decay.h"

void tc_container_write_free(tc_container_write *write)
{
    TC_VEC_FREE(&write->streams);
    TC_VEC_FREE(&write->intake_columns);
    tc_write_free(&write->write);
    tc_maintenance_free(&write->maintenance);
    tc_buf_free(&write->why);
    tc_stream_close(write->container);
    tc_state_release(write->planned);
    free(write);
}

tc_status tc_container_write_add(tc_container_write *write, tc_written_stream stream,
                                 bool *is_added)
{
    uint64_t *word = &write->residents[stream.resident / 64], bit = UINT64_C(1)
                                                                    << stream.resident % 64;
    *is_added = (*word & bit) == 0;
    if (!*is_added) {
        return TC_OK;
    }
    *word |= bit;
    TC_TRY(TC_PUSH(&write->streams, stream));
    TC_EACH_COLUMN (column, stream.stream_queue) {
        if (column->queue.count > 0) {
            write->point_count += column->queue.count;
            write->span = tc_range_hull(write->span, tc_points_span(&column->queue));
            TC_TRY(TC_PUSH(
                &write->intake_columns,
                (tc_intake_column){column->name, column->queue, .resident = stream.resident,
                                   .is_boolean = column->is_boolean, .unit = column->unit}));
        }
    }
    return TC_OK;
}

tc_status tc_container_write_check(const tc_state *state, tc_written_stream stream)
{
    TC_TRY(tc_stream_check_stage(stream.stream_queue->stream, state, stream.resident, true));
    TC_EACH_COLUMN (column, stream.stream_queue) {
        if (column->queue.count > 0) {
            TC_TRY(tc_decay_check_writable(state, column->queue.times[0]));
        }
    }
    return TC_OK;
}

static void note_layout(tc_container_write *write, const tc_state *state)
{
    static _Atomic(uint64_t) layouts;
    tc_state *last = write->planned;
    if (last == NULL || last->annex != state->annex || last->columns != state->columns) {
        write->layout = ++layouts;
    }
    write->planned = tc_state_retain(state);
    tc_state_release(last);
}

/* Whether all of a table's streams can be written. If so, it has numbered the intake's columns. */
static bool resolve_streams(tc_container_write *write, const tc_state *state)
{
    note_layout(write, state);
    write->intake.numbered_in = NULL;
    tc_intake_column *intake = write->intake_columns.items;
    TC_EACH (stream, &write->streams) {
        tc_stream_queue *queue = stream->stream_queue;
        bool is_known = queue->layout == write->layout && queue->resident == stream->resident;
        if (!is_known &&
            tc_stream_check_stage(queue->stream, state, stream->resident, true) != TC_OK) {
            return false;
        }
        queue->layout = write->layout;
        queue->resident = stream->resident;
        TC_EACH_COLUMN (column, queue) {
            column->number = is_known ? column->number : 0;
            if (column->queue.count == 0) {
                continue;
            }
            if (column->number == 0) {
                size_t found = tc_resident_find_column(state, stream->resident, column->name);
                column->number = found != TC_MAP_MISSING ? (uint32_t)found + 1 : 0;
            }
            intake++->number = column->number;
        }
    }
    write->intake.numbered_in = state->columns;
    return tc_decay_check_writable(state, write->span.from) == TC_OK;
}

static bool is_writing(const tc_container_write *write)
{
    return write->write.windows.count > 0;
}

static tc_status plan(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    tc_container_write *write = (tc_container_write *)change;
    bool has_points_left = write->point_count > 0 && write->intake.times.from < write->span.to;
    if (has_points_left && tc_state_is_table(state) && !resolve_streams(write, state)) {
        return TC_ERR_CONFLICT;
    }
    write->intake.column_count = has_points_left ? write->intake_columns.count : 0;
    TC_TRY(tc_write_plan(&write->write, state, &write->intake, asks));
    *idle = !is_writing(write);
    return *idle && write->kind != TC_MAKE_ROOM
               ? tc_maintenance_plan(&write->maintenance, state, asks, idle)
               : TC_OK;
}

static tc_status build(tc_change *change, tc_source *source, tc_draft *draft)
{
    tc_container_write *write = (tc_container_write *)change;
    if (!is_writing(write)) {
        return tc_maintenance_build(&write->maintenance, &write->salts, source, draft);
    }
    TC_TRY(tc_write_build(&write->write, &write->intake, &write->salts, source, draft));
    if (write->write.cut_short) {
        change->job.stage = TC_JOB_CUT_SHORT;
    }
    return TC_OK;
}

static void settle(tc_change *change, bool stored)
{
    tc_container_write *write = (tc_container_write *)change;
    if (!stored) {
        write->salts = (tc_salts){0};
    }
    if (!is_writing(write)) {
        tc_maintenance_settle(&write->maintenance, stored);
    } else if (stored) {
        write->intake.times.from = TC_MAX(write->intake.times.from, write->write.until_ns);
        write->tally->added += write->write.tally.added;
        write->tally->changed += write->write.tally.changed;
        write->tally->unchanged += write->write.tally.unchanged;
    }
}

void tc_container_write_begin(tc_container_write *write, tc_flush_kind kind, bool bulk)
{
    static const tc_change_type type = {plan, build, settle, false, TC_BROKEN_FAIL};
    bool has_points = write->point_count > 0;
    write->kind = kind;
    write->intake = (tc_write_input){write->intake_columns.items,
                                     write->intake_columns.count,
                                     {TC_TIME_MIN, TC_TIME_MAX},
                                     tc_clock_now_ns(),
                                     bulk,
                                     kind == TC_FINISH,
                                     .span = write->span,
                                     .point_count = write->point_count};
    write->newest_ns = TC_MAX(write->newest_ns, tc_intake_newest(&write->intake));
    write->owes_maintenance |= has_points;
    tc_maintenance_begin(&write->maintenance, kind == TC_FINISH ? TC_TIME_MAX : write->newest_ns);
    tc_change_init(&write->change, &type, write->container, !has_points);
    write->change.why = &write->why;
    write->change.finished =
        !has_points && kind != TC_FINISH && !(kind == TC_FLUSH && write->owes_maintenance);
}

void tc_container_write_end(tc_container_write *write)
{
    for (size_t i = 0; write->intake.times.from > TC_TIME_MIN && i < write->streams.count; i++) {
        tc_stream_queue_drop_written(write->streams.items[i].stream_queue,
                                     write->intake.times.from);
    }
    write->intake.times.from = TC_TIME_MIN;
    write->streams.count = write->intake_columns.count = write->point_count = 0;
    memset(write->residents, 0, sizeof write->residents);
    write->span = (tc_range){0};
    write->is_in_round = false;
}
