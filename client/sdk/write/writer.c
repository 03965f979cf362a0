/* writer: queues points for many streams, and writes them out together. */
#include "client/core/values/kernels.h"
#include "client/sdk/write/stream_queue.h"

enum {
    DEFAULT_QUEUE_LIMIT = 1 << 20
};

struct tc_writer {
    tc_client *client;
    tc_map stream_ids;
    TC_VEC(tc_stream_queue *) stream_queues;
    size_t queued, queue_limit;
    size_t stuck; /* equal times that could not be written yet, and do not count to the limit */
    bool bulk, keep_duplicates;
    tc_tally tally;
};

tc_status tc_writer_new(tc_client *client, tc_writer **writer)
{
    TC_TRY(TC_NEW(*writer, 1));
    (*writer)->client = client;
    (*writer)->queue_limit = DEFAULT_QUEUE_LIMIT;
    return TC_OK;
}

void tc_writer_free(tc_writer *writer)
{
    if (writer == NULL) {
        return;
    }
    TC_EACH (stream_queue, &writer->stream_queues) {
        tc_stream_queue_free(*stream_queue);
    }
    TC_VEC_FREE(&writer->stream_queues);
    tc_map_free(&writer->stream_ids);
    free(writer);
}

void tc_writer_set_queue_limit(tc_writer *writer, size_t points)
{
    writer->queue_limit = points > 0 ? TC_MIN(points, SIZE_MAX / 4) : DEFAULT_QUEUE_LIMIT;
}

void tc_writer_set_keep_duplicates(tc_writer *writer, bool keep)
{
    writer->keep_duplicates = keep;
}

void tc_writer_set_bulk(tc_writer *writer, bool bulk)
{
    writer->bulk = bulk;
}

uint64_t tc_writer_added(const tc_writer *writer)
{
    return writer->tally.added;
}

uint64_t tc_writer_changed(const tc_writer *writer)
{
    return writer->tally.changed;
}

uint64_t tc_writer_unchanged(const tc_writer *writer)
{
    return writer->tally.unchanged;
}

tc_status tc_writer_column(tc_writer *writer, tc_stream *stream, const char *name,
                           tc_column **column)
{
    *column = NULL;
    if (stream->client != writer->client) {
        return TC_FAIL(TC_ERR_INVALID, "the stream and the writer belong to different clients");
    }
    size_t number = tc_map_find(&writer->stream_ids, TC_BYTES_OF(stream->id));
    if (number == TC_MAP_MISSING) {
        tc_stream_queue *stream_queue;
        TC_TRY(TC_RESERVE(&writer->stream_queues, 1));
        TC_TRY(tc_stream_queue_new(stream, &writer->tally, &stream_queue));
        tc_status status = tc_map_add(&writer->stream_ids, TC_BYTES_OF(stream->id), &number);
        if (status != TC_OK) {
            tc_stream_queue_free(stream_queue);
            return status;
        }
        writer->stream_queues.items[writer->stream_queues.count++] = stream_queue;
    }
    return tc_stream_queue_column(writer->stream_queues.items[number], writer, name, column);
}

tc_status tc_writer_check(tc_writer *writer, tc_stream *stream)
{
    size_t number = tc_map_find(&writer->stream_ids, TC_BYTES_OF(stream->id));
    tc_stream_queue *stream_queue =
        number != TC_MAP_MISSING ? writer->stream_queues.items[number] : NULL;
    if (stream_queue == NULL || tc_stream_queue_point_count(stream_queue) == 0) {
        return TC_OK;
    }
    return stream_queue->change.failure != TC_OK
               ? TC_FAIL(stream_queue->change.failure, "%s", tc_buf_text(&stream_queue->why))
               : TC_FAIL(TC_ERR_UNAVAILABLE, "the points of %s have not reached the server",
                         tc_stream_name(stream));
}

void tc_writer_discard(tc_writer *writer, tc_stream *stream)
{
    size_t number = tc_map_find(&writer->stream_ids, TC_BYTES_OF(stream->id));
    if (number != TC_MAP_MISSING) {
        tc_stream_queue *stream_queue = writer->stream_queues.items[number];
        writer->queued -= tc_stream_queue_point_count(stream_queue);
        stream_queue->owes_maintenance = false;
        stream_queue->newest_ns = TC_TIME_MIN;
        TC_EACH (column, &stream_queue->columns) {
            tc_points_free(&(*column)->queue);
            (*column)->rising = 0;
        }
    }
}

static tc_status hold_back(tc_writer *writer, bool whole_window, bool apply, size_t *count)
{
    *count = 0;
    TC_EACH (stream_queue, &writer->stream_queues) {
        TC_TRY(tc_stream_queue_hold(*stream_queue, whole_window, apply, count));
    }
    return TC_OK;
}

/* Holding back windows that are being filled saves rewriting them. Equal times that are all to be
 * kept must be held back, or the later ones would replace the earlier. */
static tc_status hold_what_continues(tc_writer *writer)
{
    size_t count;
    TC_TRY(hold_back(writer, true, false, &count));
    if (count <= writer->queue_limit / 2) {
        return hold_back(writer, true, true, &count);
    }
    if (!writer->keep_duplicates) {
        return TC_OK;
    }
    TC_TRY(hold_back(writer, false, true, &writer->stuck));
    return writer->stuck <= TC_MAX_WINDOW_POINTS
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT, "more than %zu points share their times",
                         TC_MAX_WINDOW_POINTS);
}

static tc_status write_out(tc_writer *writer, tc_flush_kind kind, uint32_t timeout_ms)
{
    TC_VEC(tc_change *) changes = {0};
    writer->stuck = 0;
    tc_status status = kind == TC_MAKE_ROOM ? hold_what_continues(writer) : TC_OK;
    TC_EACH (stream_queue, &writer->stream_queues) {
        TC_THEN(status,
                tc_stream_queue_begin(*stream_queue, kind, writer->bulk, writer->keep_duplicates));
        if (status == TC_OK && !(*stream_queue)->change.finished) {
            status = TC_PUSH(&changes, &(*stream_queue)->change);
        }
    }
    tc_attempt attempt = tc_attempt_begin(writer->client, timeout_ms);
    TC_THEN(status, tc_changes_run(&attempt, changes.items, changes.count));
    TC_VEC_FREE(&changes);

    writer->queued = 0;
    TC_EACH (stream_queue, &writer->stream_queues) {
        tc_status ended = tc_stream_queue_end(*stream_queue, status == TC_OK);
        TC_THEN(status, ended);
        writer->queued += tc_stream_queue_point_count(*stream_queue);
    }
    return status;
}

tc_status tc_writer_flush(tc_writer *writer, uint32_t timeout_ms)
{
    return write_out(writer, TC_FLUSH, timeout_ms);
}

tc_status tc_writer_finish(tc_writer *writer, uint32_t timeout_ms)
{
    return write_out(writer, TC_FINISH, timeout_ms);
}

static inline tc_status make_room(tc_column *column, size_t count)
{
    tc_writer *writer = column->writer;
    if (writer->queued + count > writer->queue_limit + writer->stuck && writer->queued > 0) {
        TC_TRY(write_out(writer, TC_MAKE_ROOM, 0));
    }
    return count <= column->queue.capacity - column->queue.count
               ? TC_OK
               : tc_points_reserve(&column->queue, count);
}

static tc_status bad_time(void)
{
    return TC_FAIL(TC_ERR_INVALID, "no point can lie at TC_TIME_MAX");
}

static inline tc_status append(tc_column *column, int64_t time_ns, tc_value value)
{
    TC_TRY(time_ns == TC_TIME_MAX ? bad_time() : make_room(column, 1));
    tc_points_push(&column->queue, time_ns, value);
    column->writer->queued++;
    return TC_OK;
}

tc_status tc_column_append(tc_column *column, int64_t time_ns, double value)
{
    return append(column, time_ns, tc_value_double(value));
}

tc_status tc_column_append_int(tc_column *column, int64_t time_ns, int64_t value)
{
    return append(column, time_ns, tc_value_int(value));
}

tc_status tc_column_append_many(tc_column *column, const int64_t *times_ns, const double *values,
                                size_t count)
{
    bool rises = count > 0 && tc_kernels()->is_rising(times_ns, count), valid = true;
    for (size_t i = rises ? count - 1 : 0; i < count; i++) {
        valid &= times_ns[i] != TC_TIME_MAX;
    }
    if (count == 0 || !valid) {
        return valid ? TC_OK : bad_time();
    }
    TC_TRY(make_room(column, count));
    tc_points *queue = &column->queue;
    memcpy(queue->times + queue->count, times_ns, count * sizeof *times_ns);
    memcpy(queue->values + queue->count, values, count * sizeof *values);
    memset(queue->types + queue->count, TC_TYPE_DOUBLE, count);
    bool continues = column->rising == queue->count &&
                     (queue->count == 0 || queue->times[queue->count - 1] < times_ns[0]);
    column->rising += rises && continues ? count : 0;
    queue->count += count;
    column->writer->queued += count;
    return TC_OK;
}
