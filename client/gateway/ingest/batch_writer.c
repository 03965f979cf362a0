#include "client/gateway/ingest/batch_writer.h"

#include "base/number.h"
#include "client/gateway/core/log.h"

#include <stdatomic.h>
#include <stdio.h>

enum {
    MAX_TRIES = 4
};

/* The worst that one try met, from bad to worse. */
typedef enum {
    STORED,
    REFUSED, /* by the server, which says it of a whole stream and so not of which batch */
    FAILED
} verdict;

typedef struct {
    verdict verdict;
    bool evicted; /* a stream was deleted or renamed */
    bool stale;   /* a stream is on another history */
    bool is_full; /* a stream had no room in a window, or for a column */
    tc_status failure;
    char failure_text[TC_ERROR_BYTES];
} attempt_result;

void tc_pending_batch_free(tc_pending_batch *pending)
{
    tc_write_batch_free(&pending->batch);
    tc_buf_free(&pending->refusal);
    tc_map_free(&pending->damaged);
}

void tc_batch_writer_free(tc_batch_writer *batch_writer)
{
    tc_column_cache_clear(&batch_writer->columns);
    tc_writer_free(batch_writer->writer);
    batch_writer->writer = NULL;
}

/* Whether to give up. A full disk, a missing admission and a rollback can be mended, so points wait
 * for that; but not for another owner, for a writer who has broken a stream or for a damaged
 * stream, since those could then hold up all of ours. */
static bool is_final(tc_status status, tc_stream *stream)
{
    return status == TC_ERR_INVALID || status == TC_ERR_LIMIT || status == TC_ERR_NOT_FOUND ||
           status == TC_ERR_INCOMPLETE || tc_is_data_damage(status) ||
           (status == TC_ERR_VERIFY && tc_stream_check(stream) != TC_OK) ||
           ((status == TC_ERR_DENIED || status == TC_ERR_VERIFY || status == TC_ERR_FORMAT) &&
            tc_stream_access(stream) != TC_ACCESS_OWNER);
}

static void refuse(tc_pending_batch *pending)
{
    if (pending->refusal.len == 0) {
        tc_buf_printf(&pending->refusal, "%s", tc_last_error());
    }
}

static void fail(attempt_result *t, tc_status status)
{
    if (status != TC_OK && t->verdict != FAILED) {
        t->verdict = FAILED;
        t->failure = status;
        snprintf(t->failure_text, sizeof t->failure_text, "%s", tc_last_error());
    }
}

/* One decayed point would have the writer refuse all of its stream's. */
static tc_status check_time(tc_stream *stream, int64_t time_ns)
{
    char text[TC_TEXT_BYTES];
    int64_t from_ns = tc_stream_writable_from(stream);
    if (time_ns >= from_ns) {
        return TC_OK;
    }
    tc_time_format(tc_stream_zone(stream), from_ns, text);
    return TC_FAIL(TC_ERR_INVALID, "points beyond retention policy: %s has decayed before %s",
                   tc_stream_name(stream), text);
}

static tc_stream *stream_at(const tc_batch_writer *batch_writer, size_t place)
{
    return place != TC_MAP_MISSING ? batch_writer->columns.streams.items[place].stream : NULL;
}

/* Text must not fail the numbers beside it. */
static tc_status queue_text(tc_stream *stream, tc_column *column, int64_t time_ns, const char *text)
{
    static atomic_flag has_logged = ATOMIC_FLAG_INIT;
    if (tc_stream_format(stream) > 1) {
        return tc_column_append_text(column, time_ns, text);
    }
    if (!atomic_flag_test_and_set(&has_logged)) {
        TC_GATEWAY_LOG("string fields are not stored in streams of format 1, such as %.200s; see "
                       "timecrypt upgrade",
                       tc_stream_name(stream));
    }
    return TC_OK;
}

static tc_status queue_point(tc_batch_writer *batch_writer, size_t place, size_t name,
                             const tc_write_batch *batch, const tc_write_batch_point *point)
{
    tc_column *column;
    if (batch_writer->checks_times) {
        TC_TRY(check_time(stream_at(batch_writer, place), point->time_ns));
    }
    TC_TRY(
        tc_column_cache_column(&batch_writer->columns, batch_writer->writer, place, name, &column));
    tc_write_batch_kind kind = tc_write_batch_kind_of(tc_map_text(&batch->columns, point->column));
    if (kind == TC_BATCH_TEXTS && batch_writer->leaves_out_text) {
        return TC_FAIL(
            TC_ERR_LIMIT,
            "string fields were left out, since a window or a stream had no room for them");
    }
    if (kind != TC_BATCH_NUMBERS) {
        return kind == TC_BATCH_BOOLEANS
                   ? tc_column_append_bool(column, point->time_ns, point->bits != 0)
                   : queue_text(stream_at(batch_writer, place), column, point->time_ns,
                                tc_map_text(&batch->texts, (size_t)point->bits));
    }
    return point->is_int ? tc_column_append_int(column, point->time_ns, point->bits)
                         : tc_column_append(column, point->time_ns,
                                            tc_value_from_bits(TC_TYPE_DOUBLE, point->bits).as.d);
}

/* `names` has the column cache's number for each of the batch's columns. */
static tc_status queue_points(tc_batch_writer *batch_writer, tc_pending_batch *pending,
                              const size_t *names)
{
    TC_EACH (point, &pending->batch.points) {
        size_t place = pending->places.items[point->stream];
        tc_status status =
            place != TC_MAP_MISSING
                ? queue_point(batch_writer, place, names[point->column], &pending->batch, point)
                : TC_OK;
        if (status != TC_OK) {
            TC_TRY(is_final(status, stream_at(batch_writer, place)) ? TC_OK : status);
            refuse(pending);
        }
        pending->unstored_points += place == TC_MAP_MISSING || status != TC_OK;
    }
    return tc_buf_status(&pending->refusal);
}

static tc_status queue(tc_batch_writer *batch_writer, tc_pending_batch *pending)
{
    const tc_write_batch *batch = &pending->batch;
    pending->refusal.len = pending->unstored_points = 0;
    tc_map_free(&pending->damaged);
    TC_TRY(TC_RESERVE(&pending->places, batch->streams.keys.count));
    TC_TRY(tc_column_cache_provide(&batch_writer->columns, batch_writer->cache, &batch->streams,
                                   pending->places.items, &pending->refusal, &pending->damaged));
    pending->places.count = batch->streams.keys.count;
    size_t *names;
    tc_status status = TC_NEW(names, batch->columns.keys.count);
    for (size_t i = 0; i < batch->columns.keys.count; i++) {
        TC_THEN(status, tc_map_add(&batch_writer->columns.column_names,
                                   batch->columns.keys.items[i], &names[i]));
    }
    TC_THEN(status, queue_points(batch_writer, pending, names));
    free(names);
    return status;
}

/* Forgets the stream's place, which marks its points as not stored. */
static void refuse_stream(tc_pending_batch *pending, size_t *place, tc_status status,
                          attempt_result *t)
{
    refuse(pending);
    t->verdict = TC_MAX(t->verdict, REFUSED);
    if (tc_is_data_damage(status)) {
        tc_bytes name = pending->batch.streams.keys.items[place - pending->places.items];
        fail(t, tc_map_add(&pending->damaged, name, &(size_t){0}));
    }
    *place = TC_MAP_MISSING;
}

static void count_unstored(tc_pending_batch *pending)
{
    size_t count = 0;
    TC_EACH (point, &pending->batch.points) {
        count += point->stream >= pending->places.count ||
                 pending->places.items[point->stream] == TC_MAP_MISSING;
    }
    pending->unstored_points = TC_MAX(pending->unstored_points, count);
}

/* Finds out, after a failure, what became of each stream, and empties the writer. */
static void inquire(tc_batch_writer *batch_writer, tc_pending_batch *pending, attempt_result *t)
{
    TC_EACH (place, &pending->places) {
        tc_stream *stream = stream_at(batch_writer, *place);
        if (stream == NULL) {
            continue;
        }
        tc_status status = tc_writer_check(batch_writer->writer, stream);
        t->is_full |= status == TC_ERR_LIMIT && (tc_last_cause() == TC_CAUSE_WINDOW_FULL ||
                                                 tc_last_cause() == TC_CAUSE_TOO_MANY_COLUMNS);
        t->stale |= status == TC_ERR_VERIFY && tc_stream_check(stream) == TC_OK;
        if (status == TC_ERR_NOT_FOUND) {
            tc_stream_cache_evict(batch_writer->cache, stream);
            t->evicted = true;
        }
        tc_writer_discard(batch_writer->writer, stream);
        if (is_final(status, stream)) {
            refuse_stream(pending, place, status, t);
        } else {
            fail(t, status);
        }
    }
    count_unstored(pending);
}

static void try_together(tc_batch_writer *batch_writer, tc_pending_batch *const *batches,
                         size_t count, attempt_result *t)
{
    *t = (attempt_result){.verdict = STORED};
    tc_stream_cache_losses losses = tc_stream_cache_count_losses(batch_writer->cache);
    if (losses.resets != batch_writer->losses.resets) {
        tc_batch_writer_free(batch_writer); /* it holds the old handles */
    } else if (losses.drops != batch_writer->losses.drops) {
        tc_column_cache_clear(&batch_writer->columns);
    }
    batch_writer->losses = losses;
    tc_status status = batch_writer->writer == NULL
                           ? tc_writer_new(batch_writer->client, &batch_writer->writer)
                           : TC_OK;
    if (status != TC_OK) {
        fail(t, status);
        return;
    }
    /* The batches bound the queue. */
    tc_writer_set_queue_limit(batch_writer->writer, SIZE_MAX);
    for (size_t i = 0; i < count; i++) {
        TC_THEN(status, queue(batch_writer, batches[i]));
    }
    fail(t, status);
    TC_THEN(status, tc_writer_flush(batch_writer->writer, 0));

    for (size_t i = 0; i < count; i++) {
        if (status != TC_OK) {
            inquire(batch_writer, batches[i], t);
        }
        TC_VEC_FREE(&batches[i]->places);
    }
    if (t->stale) {
        tc_stream_cache_reset(batch_writer->cache);
    }
}

tc_status tc_batch_writer_run(tc_batch_writer *batch_writer, tc_pending_batch *const *batches,
                              size_t count)
{
    attempt_result t;
    try_together(batch_writer, batches, count, &t);
    /* Its points make a deleted stream anew. Writing the others again changes nothing. */
    for (int tries = 1; t.evicted && t.verdict != FAILED && tries < MAX_TRIES; tries++) {
        try_together(batch_writer, batches, count, &t);
    }
    /* Alone, each is blamed only for itself; and the handles are now up to date. */
    bool again = t.verdict == REFUSED || t.stale;
    batch_writer->checks_times |= again;
    for (size_t i = 0; again && i < count; i++) {
        try_together(batch_writer, batches + i, 1, &t);
        /* Text must not cost the numbers beside it. The other streams have theirs by now. */
        if (t.verdict == REFUSED && t.is_full && batches[i]->batch.texts.keys.count > 0) {
            batch_writer->leaves_out_text = true;
            try_together(batch_writer, batches + i, 1, &t);
            batch_writer->leaves_out_text = false;
        }
        again = t.verdict != FAILED;
    }
    return t.verdict == FAILED ? TC_FAIL(t.failure, "%s", t.failure_text) : TC_OK;
}
