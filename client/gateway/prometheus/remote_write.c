#include "base/clock.h"
#include "base/cursor.h"
#include "base/name.h"
#include "base/number.h"
#include "client/gateway/ingest/series_pool.h"
#include "client/gateway/ingest/write_request.h"
#include "client/gateway/prometheus/prometheus.h"
#include "proto/packing.h"
#include "proto/prometheus.pb-c.h"

/* Decoded series are freed together, once they take this much. */
enum {
    KEPT_DECODED_BYTES = 32 << 10
};

static tc_status name_stream(const Prometheus__TimeSeries *series, tc_buf *name)
{
    size_t metrics = 0;
    for (size_t i = 0; i < series->n_labels; i++) {
        const Prometheus__Label *label = series->labels[i];
        if (tc_bytes_equal(tc_message_view(label->name), tc_bytes_text(TC_METRIC_LABEL)) &&
            label->value.len > 0) {
            tc_buf_u8(name, '.');
            tc_name_escape(tc_message_view(label->value), false, name);
            metrics++;
        }
    }
    if (metrics != 1) {
        return TC_FAIL(TC_ERR_INVALID, "a series needs one label " TC_METRIC_LABEL);
    }
    for (size_t i = 0; i < series->n_labels; i++) {
        const Prometheus__Label *label = series->labels[i];
        /* An empty label is the same as none. */
        if (!tc_bytes_equal(tc_message_view(label->name), tc_bytes_text(TC_METRIC_LABEL)) &&
            label->value.len > 0) {
            tc_buf_u8(name, ',');
            tc_name_escape(tc_message_view(label->name), true, name);
            tc_buf_u8(name, '=');
            tc_name_escape(tc_message_view(label->value), true, name);
        }
    }
    return tc_buf_status(name);
}

static tc_status add_sample(tc_write_batch *batch, uint32_t stream,
                            const Prometheus__Sample *sample)
{
    int64_t time_ns;
    return __builtin_mul_overflow(sample->timestamp, TC_NS_PER_MS, &time_ns)
               ? TC_FAIL(TC_ERR_INVALID, "a sample's time is outside the years 1678 to 2261")
               : tc_write_batch_add(batch, stream, 0, time_ns,
                                    tc_value_from_bits(TC_TYPE_DOUBLE, (int64_t)sample->value));
}

typedef struct {
    tc_write_request write;
    tc_pooled_series series; /* spelt as their packed labels */
    tc_buf name;             /* it starts with the database's stem */
    size_t stem_bytes;
} reading;

/* The labels at the start of a packed series, where Prometheus puts them all. */
static tc_bytes leading_labels(tc_bytes packed)
{
    enum {
        LABEL_TAG = 1 << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED
    };
    tc_cursor in = tc_cursor_over(packed);
    while (in.rest.len > 0 && in.rest.data[0] == LABEL_TAG && !in.failed) {
        tc_cursor_u8(&in);
        tc_cursor_blob(&in);
    }
    return tc_bytes_at(packed.data, in.failed ? 0 : packed.len - in.rest.len);
}

static tc_status unpack_series(tc_bytes packed, tc_arena *arena, Prometheus__TimeSeries **series)
{
    return tc_message_unpack(&prometheus__time_series__descriptor, packed, arena, (void **)series);
}

static tc_status add_stream(reading *r, tc_bytes packed, tc_arena *arena, uint32_t *stream)
{
    Prometheus__TimeSeries *series;
    r->name.len = r->stem_bytes;
    TC_TRY(unpack_series(packed, arena, &series));
    TC_TRY(name_stream(series, &r->name));
    TC_TRY(tc_naming_escape_controls(r->stem_bytes, &r->name));
    return tc_write_batch_stream(&r->write.batch, tc_buf_view(&r->name), stream);
}

/* Decodes only labels that it has not met. */
static tc_status find_stream(reading *r, tc_bytes labels, tc_arena *arena, uint32_t *stream)
{
    tc_known_series *known = &r->series.known;
    size_t number = tc_map_find(&known->spellings, labels);
    if (number == TC_MAP_MISSING) {
        TC_TRY(add_stream(r, labels, arena, stream));
        return tc_known_series_add(known, labels, r->write.batch.streams.keys.items[*stream],
                                   &number);
    }
    tc_seen_series *seen = &known->list.items[number];
    if (seen->note.pass != r->series.pass) {
        TC_TRY(tc_write_batch_append_stream(&r->write.batch, seen->stream, &seen->note.place));
        seen->note.pass = r->series.pass;
    }
    *stream = seen->note.place;
    return TC_OK;
}

static tc_status add_series(reading *r, tc_bytes packed, tc_arena *arena)
{
    tc_bytes labels = leading_labels(packed);
    Prometheus__TimeSeries *rest;
    uint32_t stream = 0;
    TC_TRY(unpack_series(tc_bytes_at(packed.data + labels.len, packed.len - labels.len), arena,
                         &rest));
    if (rest->n_samples > 0) {
        TC_TRY(rest->n_labels == 0 ? find_stream(r, labels, arena, &stream)
                                   : add_stream(r, packed, arena, &stream));
    }
    for (size_t i = 0; i < rest->n_samples; i++) {
        TC_TRY(tc_write_request_skip_invalid(
            &r->write, add_sample(&r->write.batch, stream, rest->samples[i])));
    }
    return rest->n_histograms == 0 ? TC_OK
                                   : TC_FAIL(TC_ERR_INVALID, "native histograms are not supported");
}

static tc_status read_series(tc_series_pool *pool, const Prometheus__WriteRequest *message,
                             reading *r)
{
    uint32_t column;
    r->stem_bytes = r->name.len;
    /* No stem has a line break, so line protocol's spellings are kept apart. */
    tc_buf_u8(&r->name, '\n');
    TC_TRY(tc_buf_status(&r->name));
    tc_series_pool_take(pool, tc_buf_view(&r->name), &r->series);
    tc_status status = tc_write_batch_column(&r->write.batch, tc_bytes_text(TC_PROMETHEUS_COLUMN),
                                             TC_BATCH_NUMBERS, &column);
    tc_arena arena = {.limit_bytes = TC_PROMETHEUS_MAX_DECODED_BYTES};
    for (size_t i = 0; i < message->n_timeseries && status == TC_OK; i++) {
        status = tc_write_request_skip_invalid(
            &r->write, add_series(r, tc_message_view(message->timeseries[i]), &arena));
        if (arena.used_bytes > KEPT_DECODED_BYTES) {
            tc_arena_free(&arena);
        }
    }
    tc_arena_free(&arena);
    tc_series_pool_put(pool, &r->series);
    return status;
}

tc_status tc_prometheus_write(const tc_services *services, const tc_http_request *request,
                              tc_http_reply *reply)
{
    const char *type = tc_http_header(request, "Content-Type");
    if (type != NULL && strstr(type, "proto=") != NULL &&
        strstr(type, "prometheus.WriteRequest") == NULL) {
        reply->code = 415;
        return TC_FAIL(TC_ERR_INVALID,
                       "only remote write 1.0 is supported: prometheus.WriteRequest");
    }
    tc_arena arena = {.limit_bytes = TC_PROMETHEUS_MAX_DECODED_BYTES};
    reading r = {0};
    void *message;
    tc_status status = tc_prometheus_stem(request, &r.name);
    TC_THEN(status, tc_message_unpack(&prometheus__write_request__descriptor, tc_http_body(request),
                                      &arena, &message));
    TC_THEN(status, read_series(services->series_pool, message, &r));
    tc_arena_free(&arena);
    tc_buf_free(&r.name);
    return tc_write_request_finish(&r.write, status, services, reply);
}
