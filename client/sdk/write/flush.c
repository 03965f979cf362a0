#include "client/sdk/write/flush.h"

#include <stdio.h>

#include "client/sdk/session/relocate.h"
#include "client/sdk/table/move.h"
#include "client/sdk/table/regroup.h"

enum {
    /* Halving a table takes ten rounds at the most. */
    MOST_ROUNDS = 32,
    /* After a look that changed nothing, a table takes this many commits before the next. */
    COMMITS_BETWEEN_LOOKS = 256
};

typedef struct {
    tc_flusher *flusher;
    tc_flush_kind kind;
    bool bulk;
    uint32_t timeout_ms;
    tc_stream_queues next;      /* for the next round */
    tc_stream_queues displaced; /* likewise, once they have been found again */
    TC_VEC(tc_container_write *) round;
    tc_status failure; /* the first */
    tc_cause cause;
    char failure_text[TC_ERROR_BYTES];
} flushing;

void tc_flusher_free(tc_flusher *flusher)
{
    TC_EACH (write, &flusher->containers) {
        tc_container_write_free(*write);
    }
    TC_VEC_FREE(&flusher->containers);
    TC_VEC_FREE(&flusher->owing);
    tc_map_free(&flusher->container_ids);
}

void tc_flusher_forget(tc_flusher *flusher, tc_stream *stream)
{
    tc_location at = tc_stream_locate(stream);
    size_t number = tc_map_find(&flusher->container_ids, TC_BYTES_OF(at.container->id));
    if (number != TC_MAP_MISSING && !at.container->is_table) {
        flusher->containers.items[number]->owes_maintenance = false;
        flusher->containers.items[number]->newest_ns = TC_TIME_MIN;
    }
    tc_stream_close(at.container);
}

static void note_failure(flushing *f, tc_status status)
{
    if (f->failure == TC_OK) {
        f->failure = status;
        f->cause = tc_last_cause();
        snprintf(f->failure_text, sizeof f->failure_text, "%s", tc_last_error());
    }
}

static void fail_stream(flushing *f, tc_stream_queue *stream_queue, tc_status status)
{
    note_failure(f, status);
    tc_stream_queue_fail(stream_queue, status);
}

/* ---- Making a round ---- */

static tc_status join_round(flushing *f, tc_container_write *write)
{
    if (!write->is_in_round) {
        TC_TRY(TC_PUSH(&f->round, write));
        write->is_in_round = true;
    }
    return TC_OK;
}

static tc_status find_write(tc_flusher *flusher, tc_stream *container, size_t *number)
{
    *number = tc_map_find_after(&flusher->container_ids, TC_BYTES_OF(container->id), *number);
    if (*number != TC_MAP_MISSING) {
        return TC_OK;
    }
    tc_container_write *write;
    TC_TRY(TC_RESERVE(&flusher->containers, 1));
    TC_TRY(TC_NEW(write, 1));
    write->tally = &flusher->tally;
    write->newest_ns = write->intake.times.from = TC_TIME_MIN;
    if (tc_map_add(&flusher->container_ids, TC_BYTES_OF(container->id), number) != TC_OK) {
        free(write);
        return TC_ERR_MEMORY;
    }
    flusher->containers.items[flusher->containers.count++] = write;
    return TC_OK;
}

/* Handles of one container can stand for different names, so each round uses its own stream's. */
static tc_status add_stream(flushing *f, tc_stream_queue *stream_queue, tc_location at,
                            tc_container_write *write)
{
    bool is_added;
    if (write->streams.count == 0 && write->container != at.container) {
        tc_stream_close(write->container);
        write->container = tc_stream_retain(at.container);
    }
    TC_TRY(join_round(f, write));
    TC_TRY(
        tc_container_write_add(write, (tc_written_stream){stream_queue, at.resident}, &is_added));
    return is_added ? TC_OK : TC_PUSH(&f->next, stream_queue);
}

static tc_status make_round(flushing *f, const tc_stream_queues *queues)
{
    tc_location at = {0};
    tc_status status = TC_OK;
    for (size_t i = 0, number = 0; i < queues->count && status == TC_OK; i++) {
        tc_stream_queue *stream_queue = queues->items[i];
        if (f->kind != TC_FINISH && tc_stream_queue_point_count(stream_queue) == 0) {
            continue;
        }
        /* A source's series share a table. */
        if (at.container == NULL ||
            !tc_stream_lies_in(stream_queue->stream, at.container, &at.resident)) {
            tc_stream_close(at.container);
            at = tc_stream_locate(stream_queue->stream);
            status = find_write(f->flusher, at.container, &number);
        }
        TC_THEN(status, add_stream(f, stream_queue, at, f->flusher->containers.items[number]));
    }
    tc_stream_close(at.container);
    return status;
}

/* ---- Tables that do not suit their streams ---- */

static size_t count_new_columns(const tc_container_write *write, const tc_state *state)
{
    size_t count = 0;
    TC_EACH (stream, &write->streams) {
        size_t stored = tc_resident_columns(state, stream->resident).count;
        count +=
            stream->stream_queue->column_count - TC_MIN(stored, stream->stream_queue->column_count);
    }
    return count;
}

/* A layout that cannot be improved, as for want of room, is no reason to refuse the points. */
static bool regroups(tc_container_write *write, bool must)
{
    tc_state *state = write->container->is_table && write->container->own && write->point_count > 0
                          ? tc_stream_sound_state(write->container)
                          : NULL;
    bool has_moved = false;
    if (state != NULL && tc_state_exists(state) &&
        (must ||
         (state->version >= write->regroups_from &&
          tc_regroup_may_help(state, count_new_columns(write, state), write->point_count)))) {
        tc_write_input intake = {write->intake_columns.items,
                                 .column_count = write->intake_columns.count};
        if (tc_regroup(write->container, &intake, must, &has_moved) != TC_OK) {
            has_moved = false;
        }
        write->regroups_from = state->version + COMMITS_BETWEEN_LOOKS;
    }
    tc_state_release(state);
    return has_moved;
}

/* ---- Ending a round ---- */

/* The table's change has failed for some of its streams, which its newest state shows. */
static tc_status sort_out(flushing *f, const tc_state *state, tc_written_stream stream)
{
    tc_status status = tc_container_write_check(state, stream);
    if (status == TC_ERR_INVALID) {
        fail_stream(f, stream.stream_queue,
                    tc_stream_annotate_error(stream.stream_queue->stream, status));
        return TC_OK;
    }
    return TC_PUSH(status == TC_OK ? &f->next : &f->displaced, stream.stream_queue);
}

static tc_status end_failed(flushing *f, tc_container_write *write)
{
    tc_status failure = write->change.failure, status = TC_OK;
    bool is_full = write->change.cause == TC_CAUSE_WINDOW_FULL ||
                   write->change.cause == TC_CAUSE_TOO_MANY_COLUMNS;
    bool has_moved = failure == TC_ERR_LIMIT && is_full && regroups(write, true);
    bool is_elsewhere = has_moved || failure == TC_ERR_CONFLICT || failure == TC_ERR_NOT_FOUND;
    tc_state *state = tc_container_state(write->container);
    TC_EACH (stream, &write->streams) {
        tc_stream_queue *stream_queue = stream->stream_queue;
        tc_stream_queue_drop_written(stream_queue, write->intake.times.from);
        if (failure == TC_ERR_CONFLICT && write->container->is_table) {
            TC_THEN(status, sort_out(f, state, *stream));
        } else if (is_elsewhere && stream_queue->stream->follows_name) {
            TC_THEN(status, TC_PUSH(&f->displaced, stream_queue));
        } else {
            tc_status told = tc_change_outcome(&write->change);
            fail_stream(f, stream_queue,
                        write->container->is_table
                            ? tc_stream_annotate_error(stream_queue->stream, told)
                            : told);
        }
    }
    tc_state_release(state);
    if (write->streams.count == 0 && !is_elsewhere) {
        note_failure(f, tc_change_outcome(&write->change));
    }
    write->owes_maintenance &= failure != TC_ERR_NOT_FOUND;
    return status;
}

static tc_status end_write(flushing *f, tc_container_write *write)
{
    tc_status status = write->change.failure != TC_OK ? end_failed(f, write) : TC_OK;
    if (write->change.failure == TC_OK && f->kind != TC_MAKE_ROOM) {
        write->owes_maintenance = false;
        write->newest_ns = TC_TIME_MIN;
    }
    return status;
}

static tc_status run_round(flushing *f, const tc_stream_queues *queues)
{
    TC_VEC(tc_change *) changes = {0};
    tc_status status = make_round(f, queues);
    TC_EACH (each, &f->round) {
        tc_container_write *write = *each;
        if (status == TC_OK && regroups(write, false)) {
            TC_EACH (stream, &write->streams) {
                TC_THEN(status, TC_PUSH(&f->displaced, stream->stream_queue));
            }
            tc_container_write_end(write);
            continue;
        }
        tc_container_write_begin(write, f->kind, f->bulk);
        TC_THEN(status, TC_PUSH(&changes, &write->change));
    }
    /* Each change keeps its own failure. */
    tc_attempt attempt = tc_attempt_begin(f->flusher->client, f->timeout_ms);
    bool has_run = status == TC_OK;
    if (has_run) {
        (void)!tc_changes_run(&attempt, changes.items, changes.count);
    }
    TC_VEC_FREE(&changes);
    TC_EACH (each, &f->round) {
        if (has_run && (*each)->is_in_round) {
            TC_THEN(status, end_write(f, *each));
        }
        tc_container_write_end(*each);
    }
    return status;
}

static tc_status note_owing(flushing *f)
{
    TC_EACH (each, &f->round) {
        if ((*each)->owes_maintenance && !(*each)->is_owing) {
            TC_TRY(TC_PUSH(&f->flusher->owing, *each));
            (*each)->is_owing = true;
        }
    }
    f->round.count = 0;
    return TC_OK;
}

static tc_status find_displaced(flushing *f)
{
    TC_VEC(tc_stream *) streams = {0};
    tc_status status = TC_OK;
    TC_EACH (stream_queue, &f->displaced) {
        TC_THEN(status, TC_PUSH(&streams, (*stream_queue)->stream));
    }
    if (streams.count > 0) {
        TC_THEN(status, tc_streams_settle(streams.items, streams.count));
    }
    TC_VEC_FREE(&streams);
    TC_EACH (each, &f->displaced) {
        if (status != TC_OK) {
            fail_stream(f, *each, status);
        } else if ((*each)->stream->is_gone) {
            fail_stream(f, *each, tc_stream_annotate_error((*each)->stream, TC_ERR_NOT_FOUND));
        } else {
            TC_TRY(TC_PUSH(&f->next, *each));
        }
    }
    f->displaced.count = 0;
    return TC_OK;
}

tc_status tc_flush(tc_flusher *flusher, const tc_stream_queues *queues, tc_flush_kind kind,
                   bool bulk, uint32_t timeout_ms)
{
    flushing f = {flusher, kind, bulk, .timeout_ms = timeout_ms};
    tc_stream_queues again = {0};
    tc_status status = TC_OK;
    while (kind != TC_MAKE_ROOM && flusher->owing.count > 0 && status == TC_OK) {
        tc_container_write *write = flusher->owing.items[--flusher->owing.count];
        write->is_owing = false;
        status = join_round(&f, write);
    }
    for (unsigned rounds = 0; status == TC_OK && (rounds == 0 || again.count > 0); rounds++) {
        status = rounds < MOST_ROUNDS
                     ? run_round(&f, rounds == 0 ? queues : &again)
                     : TC_FAIL(TC_ERR_UNAVAILABLE, "the streams keep moving; try again");
        tc_status noted = note_owing(&f);
        TC_THEN(status, noted);
        TC_THEN(status, find_displaced(&f));
        TC_VEC_FREE(&again);
        again = f.next;
        f.next = (tc_stream_queues){0};
    }
    TC_VEC_FREE(&again);
    TC_VEC_FREE(&f.displaced);
    TC_VEC_FREE(&f.round);
    return f.failure != TC_OK ? TC_FAIL_FOR(f.cause, f.failure, "%s", f.failure_text) : status;
}
