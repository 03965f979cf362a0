/* writer: queues points for many streams, and writes them out together. */
#include "base/limits.h"
#include "base/name.h"
#include "client/core/values/kernels.h"
#include "client/sdk/write/flush.h"
#include <stddef.h>

enum {
    DEFAULT_QUEUE_LIMIT = 1 << 20
};

enum {
    /* Up to this many, a stream's columns are found by comparing their names. */
    FEW_COLUMNS = 4
};

struct tc_writer {
    tc_flusher flusher;
    tc_arena arena; /* of the queues and columns, of which a gateway has millions */
    tc_map stream_keys;
    tc_stream_queues stream_queues;
    size_t last_stream;
    tc_stream_queues listed; /* those that have points, or room to free */
    tc_map names;            /* of columns, each once */
    tc_map column_keys;      /* of all but each stream's first few */
    TC_VEC(tc_column *) columns;
    size_t last_column;
    size_t queued, queue_limit;
    size_t stuck; /* equal times that could not be written yet, and do not count to the limit */
    bool bulk, keep_duplicates;
};

tc_status tc_writer_new(tc_client *client, tc_writer **writer)
{
    TC_TRY(TC_NEW(*writer, 1));
    (*writer)->flusher.client = client;
    (*writer)->queue_limit = DEFAULT_QUEUE_LIMIT;
    return TC_OK;
}

void tc_writer_free(tc_writer *writer)
{
    if (writer == NULL) {
        return;
    }
    tc_flusher_free(&writer->flusher);
    TC_EACH (stream_queue, &writer->stream_queues) {
        tc_stream_queue_clear(*stream_queue);
        tc_stream_close((*stream_queue)->stream);
    }
    TC_VEC_FREE(&writer->stream_queues);
    TC_VEC_FREE(&writer->listed);
    TC_VEC_FREE(&writer->columns);
    tc_map_free(&writer->stream_keys);
    tc_map_free(&writer->names);
    tc_map_free(&writer->column_keys);
    tc_arena_free(&writer->arena);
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
    return writer->flusher.tally.added;
}

uint64_t tc_writer_changed(const tc_writer *writer)
{
    return writer->flusher.tally.changed;
}

uint64_t tc_writer_unchanged(const tc_writer *writer)
{
    return writer->flusher.tally.unchanged;
}

/* ---- Naming columns ---- */

/* Handles of one stream share a queue. After a rename, two with one id stand for different streams,
 * and the later is told apart by its address. */
typedef struct {
    tc_stream_id id;
    uint64_t resident;
    const tc_stream *handle;
} stream_key;

/* NULL if it has none, in which case `key` is the one to give it. */
static tc_stream_queue *find_queue(tc_writer *writer, tc_stream *stream, stream_key *key,
                                   size_t *len)
{
    *key = (stream_key){stream->id, stream->first_resident, stream};
    for (*len = offsetof(stream_key, handle);; *len = sizeof *key) {
        size_t number =
            tc_map_find_after(&writer->stream_keys, tc_bytes_at(key, *len), writer->last_stream);
        if (number == TC_MAP_MISSING) {
            return NULL;
        }
        writer->last_stream = number;
        tc_stream_queue *found = writer->stream_queues.items[number];
        if (found->stream == stream || !stream->follows_name ||
            tc_stream_compare(&found->stream, &stream) == 0) {
            return found;
        }
    }
}

static tc_status provide_queue(tc_writer *writer, tc_stream *stream, tc_stream_queue **stream_queue)
{
    stream_key key;
    size_t len;
    *stream_queue = find_queue(writer, stream, &key, &len);
    if (*stream_queue != NULL) {
        return TC_OK;
    }
    TC_TRY(TC_RESERVE(&writer->stream_queues, 1));
    TC_TRY(TC_ARENA_NEW(&writer->arena, *stream_queue, 1));
    TC_TRY(tc_map_add(&writer->stream_keys, tc_bytes_at(&key, len), &writer->last_stream));
    **stream_queue = (tc_stream_queue){writer, .stream = tc_stream_retain(stream)};
    writer->stream_queues.items[writer->stream_queues.count++] = *stream_queue;
    return TC_OK;
}

typedef struct {
    const tc_stream_queue *stream_queue;
    size_t name;
} column_key;

static tc_column *find_column(tc_writer *writer, const tc_stream_queue *stream_queue,
                              const char *name)
{
    tc_column *column = stream_queue->first;
    for (size_t i = 0; column != NULL && i < FEW_COLUMNS; i++, column = column->next) {
        if (strcmp(column->name, name) == 0) {
            return column;
        }
    }
    if (column == NULL) {
        return NULL;
    }
    column_key key = {stream_queue, tc_map_find(&writer->names, tc_bytes_text(name))};
    size_t number = tc_map_find_after(&writer->column_keys, TC_BYTES_OF(key), writer->last_column);
    writer->last_column = number;
    return number != TC_MAP_MISSING ? writer->columns.items[number] : NULL;
}

static tc_status add_column(tc_writer *writer, tc_stream_queue *stream_queue, const char *name,
                            tc_column **column)
{
    TC_TRY(tc_text_words_check_name(tc_bytes_text(name)));
    /* Each column with text has a handle for its numbers too. */
    if (stream_queue->column_count >= TC_MAX_COLUMNS + stream_queue->text_count) {
        return TC_FAIL(TC_ERR_LIMIT, "a stream has at most %d columns", TC_MAX_COLUMNS);
    }
    column_key key = {.stream_queue = stream_queue};
    tc_column *made;
    TC_TRY(tc_map_add(&writer->names, tc_bytes_text(name), &key.name));
    TC_TRY(TC_ARENA_NEW(&writer->arena, made, 1));
    if (stream_queue->column_count >= FEW_COLUMNS) {
        TC_TRY(TC_RESERVE(&writer->columns, 1));
        TC_TRY(tc_map_add(&writer->column_keys, TC_BYTES_OF(key), &(size_t){0}));
        writer->columns.items[writer->columns.count++] = made;
    }
    *made = (tc_column){stream_queue, .name = tc_map_text(&writer->names, key.name)};
    *(stream_queue->last != NULL ? &stream_queue->last->next : &stream_queue->first) = made;
    stream_queue->last = *column = made;
    stream_queue->column_count++;
    stream_queue->text_count += tc_is_text_column(name);
    return TC_OK;
}

tc_status tc_writer_column(tc_writer *writer, tc_stream *stream, const char *name,
                           tc_column **column)
{
    tc_stream_queue *stream_queue;
    *column = NULL;
    if (stream->client != writer->flusher.client) {
        return TC_FAIL(TC_ERR_INVALID, "the stream and the writer belong to different clients");
    }
    TC_TRY(tc_is_text_column(name) ? tc_name_check_column(tc_bytes_text(name)) : TC_OK);
    TC_TRY(provide_queue(writer, stream, &stream_queue));
    *column = find_column(writer, stream_queue, name);
    return *column != NULL ? TC_OK : add_column(writer, stream_queue, name, column);
}

/* ---- Writing ---- */

tc_status tc_writer_check(tc_writer *writer, tc_stream *stream)
{
    const tc_stream_queue *stream_queue =
        find_queue(writer, stream, &(stream_key){0}, &(size_t){0});
    if (stream_queue == NULL || tc_stream_queue_point_count(stream_queue) == 0) {
        return TC_OK;
    }
    const tc_queue_failure *failure = stream_queue->failure;
    return failure != NULL
               ? TC_FAIL_FOR(failure->cause, failure->status, "%s", failure->message)
               : TC_FAIL(TC_ERR_UNAVAILABLE, "the points of %s have not reached the server",
                         tc_stream_name(stream));
}

void tc_writer_discard(tc_writer *writer, tc_stream *stream)
{
    tc_stream_queue *stream_queue = find_queue(writer, stream, &(stream_key){0}, &(size_t){0});
    if (stream_queue != NULL) {
        writer->queued -= tc_stream_queue_point_count(stream_queue);
        tc_stream_queue_clear(stream_queue);
        tc_flusher_forget(&writer->flusher, stream_queue->stream);
    }
}

static tc_status hold_back(tc_writer *writer, bool whole_window, bool apply, size_t *count)
{
    *count = 0;
    TC_EACH (stream_queue, &writer->listed) {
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
    writer->stuck = 0;
    tc_status status = kind == TC_MAKE_ROOM ? hold_what_continues(writer) : TC_OK;
    TC_EACH (stream_queue, &writer->listed) {
        tc_stream_queue_fail(*stream_queue, TC_OK);
        tc_status sorted = tc_stream_queue_sort(*stream_queue, writer->keep_duplicates);
        TC_THEN(status, sorted);
    }
    TC_THEN(status,
            tc_flush(&writer->flusher, kind == TC_FINISH ? &writer->stream_queues : &writer->listed,
                     kind, writer->bulk, timeout_ms));
    size_t kept = 0;
    writer->queued = 0;
    TC_EACH (each, &writer->listed) {
        tc_stream_queue *stream_queue = *each;
        bool is_idle;
        tc_status ended = tc_stream_queue_end(stream_queue, &is_idle);
        TC_THEN(status, ended);
        stream_queue->is_listed = !is_idle;
        if (!is_idle) {
            writer->queued += tc_stream_queue_point_count(stream_queue);
            writer->listed.items[kept++] = stream_queue;
        }
    }
    writer->listed.count = kept;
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
    tc_writer *writer = column->stream_queue->writer;
    if (writer->queued + count > writer->queue_limit + writer->stuck && writer->queued > 0) {
        TC_TRY(write_out(writer, TC_MAKE_ROOM, 0));
    }
    if (!column->stream_queue->is_listed) {
        TC_TRY(TC_PUSH(&writer->listed, column->stream_queue));
        column->stream_queue->is_listed = true;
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
    column->stream_queue->writer->queued++;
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

tc_status tc_column_set_unit(tc_column *column, const char *unit)
{
    tc_bytes text = tc_bytes_text(unit);
    TC_TRY(tc_name_check_unit(text));
    if (column->unit == NULL || strcmp(column->unit, unit) != 0) {
        TC_TRY(tc_arena_keep(&column->stream_queue->writer->arena, &text));
        column->unit = (const char *)text.data;
    }
    return TC_OK;
}

tc_status tc_column_append_bool(tc_column *column, int64_t time_ns, bool value)
{
    column->is_boolean = true;
    return append(column, time_ns, tc_value_int(value));
}

tc_status tc_column_append_text(tc_column *column, int64_t time_ns, const char *text)
{
    tc_stream_queue *stream_queue = column->stream_queue;
    tc_bytes bytes = tc_bytes_at(text, strnlen(text, TC_MAX_TEXT_BYTES + 1));
    if (bytes.len > TC_MAX_TEXT_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "a text has at most %d bytes", TC_MAX_TEXT_BYTES);
    }
    if (tc_stream_format(stream_queue->stream) < 2) {
        return TC_FAIL(TC_ERR_INVALID, "%s has format 1, which cannot have text; upgrade it",
                       tc_stream_name(stream_queue->stream));
    }
    tc_text_column_name name = tc_text_column_of(column->name);
    tc_column *words = find_column(stream_queue->writer, stream_queue, name.text);
    TC_TRY(words == NULL ? add_column(stream_queue->writer, stream_queue, name.text, &words)
                         : TC_OK);
    TC_TRY(time_ns == TC_TIME_MAX ? bad_time() : make_room(words, tc_text_word_count(bytes.len)));
    tc_text_words_push(&words->queue, time_ns, bytes);
    stream_queue->writer->queued += tc_text_word_count(bytes.len);
    return TC_OK;
}

/* A value of either type has 64 bits. */
static tc_status append_many(tc_column *column, const int64_t *times_ns, const void *values,
                             tc_type type, size_t count)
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
    memcpy(queue->values + queue->count, values, count * sizeof *queue->values);
    memset(queue->types + queue->count, (int)type, count);
    bool continues = column->rising == queue->count &&
                     (queue->count == 0 || queue->times[queue->count - 1] < times_ns[0]);
    column->rising += rises && continues ? count : 0;
    queue->count += count;
    column->stream_queue->writer->queued += count;
    return TC_OK;
}

tc_status tc_column_append_many(tc_column *column, const int64_t *times_ns, const double *values,
                                size_t count)
{
    return append_many(column, times_ns, values, TC_TYPE_DOUBLE, count);
}

tc_status tc_column_append_many_ints(tc_column *column, const int64_t *times_ns,
                                     const int64_t *values, size_t count)
{
    return append_many(column, times_ns, values, TC_TYPE_INT, count);
}

tc_status tc_column_append_many_bools(tc_column *column, const int64_t *times_ns,
                                      const bool *values, size_t count)
{
    int64_t *numbers;
    TC_TRY(TC_NEW(numbers, count));
    for (size_t i = 0; i < count; i++) {
        numbers[i] = values[i];
    }
    column->is_boolean |= count > 0;
    tc_status status = append_many(column, times_ns, numbers, TC_TYPE_INT, count);
    free(numbers);
    return status;
}
