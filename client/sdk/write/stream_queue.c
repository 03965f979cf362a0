#include "client/sdk/write/stream_queue.h"

#include "client/core/values/kernels.h"

enum {
    /* An idle column keeps room for this many points, so that a live source costs no allocation. */
    IDLE_ROOM = 4
};

void tc_stream_queue_clear(tc_stream_queue *stream_queue)
{
    TC_EACH_COLUMN (column, stream_queue) {
        tc_points_free(&column->queue);
        tc_points_free(&column->held);
        column->rising = 0;
    }
    tc_stream_queue_fail(stream_queue, TC_OK);
}

size_t tc_stream_queue_point_count(const tc_stream_queue *stream_queue)
{
    size_t count = 0;
    TC_EACH_COLUMN (column, stream_queue) {
        count += column->queue.count;
    }
    return count;
}

void tc_stream_queue_fail(tc_stream_queue *stream_queue, tc_status status)
{
    if (status == TC_OK && stream_queue->failure == NULL) {
        return;
    }
    free(stream_queue->failure);
    size_t len = status != TC_OK ? strlen(tc_last_error()) + 1 : 0;
    stream_queue->failure = status != TC_OK ? malloc(sizeof *stream_queue->failure + len) : NULL;
    if (stream_queue->failure != NULL) {
        stream_queue->failure->status = status;
        stream_queue->failure->cause = tc_last_cause();
        memcpy(stream_queue->failure->message, tc_last_error(), len);
    }
}

tc_status tc_stream_queue_sort(tc_stream_queue *stream_queue, bool keep_duplicates)
{
    TC_EACH_COLUMN (column, stream_queue) {
        bool in_order = column->rising >= column->queue.count || column->queue.count == 1;
        if (!in_order) {
            TC_TRY(tc_points_sort(&column->queue));
        }
        if (!in_order && !keep_duplicates) {
            (tc_is_text_column(column->name) ? tc_text_words_keep_last
                                             : tc_points_keep_last)(&column->queue);
        }
        /* Until the write ends, it is how much of the queue's room was used. */
        column->rising = column->queue.count + column->held.count;
    }
    return TC_OK;
}

void tc_stream_queue_drop_written(tc_stream_queue *stream_queue, int64_t until_ns)
{
    TC_EACH_COLUMN (column, stream_queue) {
        tc_points *queue = &column->queue;
        if (queue->count > 0 && queue->times[queue->count - 1] < until_ns) {
            queue->count = 0;
        } else {
            tc_points_remove(queue, 0, tc_points_before(queue, until_ns));
        }
    }
}

tc_status tc_stream_queue_end(tc_stream_queue *stream_queue, bool *is_idle)
{
    *is_idle = true;
    TC_EACH_COLUMN (column, stream_queue) {
        tc_points *queue = &column->queue;
        /* Room is kept only in proportion to use, so that it cannot pile up over many columns. */
        if (queue->count == 0 && queue->capacity > TC_MAX(2 * column->rising, (size_t)IDLE_ROOM)) {
            tc_points_free(queue);
        }
        column->rising = 0;
        if (column->held.count > 0) {
            *is_idle = false;
            TC_TRY(tc_points_append(queue, &column->held));
            tc_points_free(&column->held);
        }
        if (queue->count > 0 && tc_kernels()->is_rising(queue->times, queue->count)) {
            column->rising = queue->count;
        }
        *is_idle &= queue->count == 0 && queue->capacity <= IDLE_ROOM;
    }
    return TC_OK;
}

tc_status tc_stream_queue_hold(tc_stream_queue *stream_queue, bool whole_window, bool apply,
                               size_t *count)
{
    tc_state *state = whole_window ? tc_stream_state(stream_queue->stream) : NULL;
    tc_status status = TC_OK;
    TC_EACH_COLUMN (column, stream_queue) {
        tc_points *queue = &column->queue;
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
        if (apply && TC_THEN(status, tc_points_append(&column->held, &latest)) == TC_OK) {
            queue->count = first;
        }
    }
    tc_state_release(state);
    return status;
}
