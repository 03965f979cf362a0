#include "client/gateway/delivery.h"

#include "base/number.h"

#include <stdio.h>

/* The worst that one try met, from bad to worse. */
typedef enum {
    STORED,
    REFUSED, /* by the server, which says it of a whole stream and so not of which parcel */
    FAILED
} verdict;

typedef struct {
    verdict verdict;
    bool stale; /* a stream was deleted, or is on another history */
    tc_status failure;
    char failure_text[TC_ERROR_BYTES];
} trial;

void tc_consignment_free(tc_consignment *consignment)
{
    tc_parcel_free(&consignment->parcel);
    tc_buf_free(&consignment->refusal);
}

void tc_delivery_free(tc_delivery *delivery)
{
    tc_writer_free(delivery->writer);
    delivery->writer = NULL;
}

/* Whether to give up. A full disk, a missing admission and a rollback can be mended, so points wait
 * for that; but not for another owner or for a writer who has broken a stream, since those could
 * then hold up all of ours. */
static bool is_final(tc_status status, tc_stream *stream)
{
    return status == TC_ERR_INVALID || status == TC_ERR_LIMIT || status == TC_ERR_NOT_FOUND ||
           status == TC_ERR_INCOMPLETE ||
           (status == TC_ERR_VERIFY && tc_stream_check(stream) != TC_OK) ||
           ((status == TC_ERR_DENIED || status == TC_ERR_VERIFY || status == TC_ERR_FORMAT) &&
            tc_stream_access(stream) != TC_ACCESS_OWNER);
}

static void refuse(tc_consignment *consignment)
{
    if (consignment->refusal.len == 0) {
        tc_buf_printf(&consignment->refusal, "%s", tc_last_error());
    }
}

static void fail(trial *t, tc_status status)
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

static tc_status queue_point(tc_writer *writer, tc_stream *stream, const char *name,
                             const tc_parcel_point *point)
{
    tc_column *column;
    TC_TRY(check_time(stream, point->time_ns));
    TC_TRY(tc_writer_column(writer, stream, name, &column));
    return point->is_int ? tc_column_append_int(column, point->time_ns, point->bits)
                         : tc_column_append(column, point->time_ns,
                                            tc_value_from_bits(TC_TYPE_DOUBLE, point->bits).as.d);
}

static tc_status queue(tc_delivery *delivery, tc_consignment *consignment)
{
    const tc_parcel *parcel = &consignment->parcel;
    const char **names;
    TC_TRY(TC_NEW(names, parcel->streams.keys.count));
    for (size_t i = 0; i < parcel->streams.keys.count; i++) {
        names[i] = tc_map_text(&parcel->streams, i);
    }
    consignment->refusal.len = 0;
    tc_status status = tc_catalog_provide(delivery->catalog, names, parcel->streams.keys.count,
                                          &consignment->streams, &consignment->refusal);
    free((void *)names);
    TC_TRY(status);
    TC_EACH (point, &parcel->points) {
        tc_stream *stream = consignment->streams.items[point->stream];
        status = stream != NULL ? queue_point(delivery->writer, stream,
                                              tc_map_text(&parcel->columns, point->column), point)
                                : TC_OK;
        TC_TRY(is_final(status, stream) ? TC_OK : status);
        if (status != TC_OK) {
            refuse(consignment);
        }
    }
    return tc_buf_status(&consignment->refusal);
}

/* Finds out, after a failure, what became of each stream, and empties the writer. */
static void inquire(tc_delivery *delivery, tc_consignment *consignment, trial *t)
{
    TC_EACH (stream, &consignment->streams) {
        tc_status status = *stream != NULL ? tc_writer_check(delivery->writer, *stream) : TC_OK;
        t->stale |= status == TC_ERR_NOT_FOUND ||
                    (status == TC_ERR_VERIFY && tc_stream_check(*stream) == TC_OK);
        if (is_final(status, *stream)) {
            refuse(consignment);
            t->verdict = TC_MAX(t->verdict, REFUSED);
        } else {
            fail(t, status);
        }
        if (*stream != NULL) {
            tc_writer_discard(delivery->writer, *stream);
        }
    }
}

static void try_together(tc_delivery *delivery, tc_consignment *const *consignments, size_t count,
                         trial *t)
{
    *t = (trial){.verdict = STORED};
    uint64_t resets = tc_catalog_resets(delivery->catalog);
    if (resets != delivery->resets) {
        tc_delivery_free(delivery); /* it holds the old handles */
        delivery->resets = resets;
    }
    tc_status status =
        delivery->writer == NULL ? tc_writer_new(delivery->client, &delivery->writer) : TC_OK;
    if (status != TC_OK) {
        fail(t, status);
        return;
    }
    /* The parcels bound the queue. */
    tc_writer_set_queue_limit(delivery->writer, SIZE_MAX);
    for (size_t i = 0; i < count; i++) {
        TC_THEN(status, queue(delivery, consignments[i]));
    }
    fail(t, status);
    TC_THEN(status, tc_writer_flush(delivery->writer, 0));

    for (size_t i = 0; i < count; i++) {
        if (status != TC_OK) {
            inquire(delivery, consignments[i], t);
        }
        tc_stream_set_free(&consignments[i]->streams);
    }
    if (t->stale) {
        tc_catalog_reset(delivery->catalog);
    }
}

tc_status tc_delivery_run(tc_delivery *delivery, tc_consignment *const *consignments, size_t count)
{
    trial t;
    try_together(delivery, consignments, count, &t);
    /* Alone, each is blamed only for itself; and the handles are now up to date. */
    bool again = t.verdict == REFUSED || t.stale;
    for (size_t i = 0; again && i < count; i++) {
        try_together(delivery, consignments + i, 1, &t);
        again = t.verdict != FAILED;
    }
    return t.verdict == FAILED ? TC_FAIL(t.failure, "%s", t.failure_text) : TC_OK;
}
