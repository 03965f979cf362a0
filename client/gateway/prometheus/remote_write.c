#include "base/clock.h"
#include "base/name.h"
#include "base/number.h"
#include "client/gateway/ingest/write_request.h"
#include "client/gateway/prometheus/prometheus.h"
#include "proto/packing.h"
#include "proto/prometheus.pb-c.h"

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

/* `name` holds the database's stem. */
static tc_status add_series(const Prometheus__TimeSeries *series, tc_buf *name,
                            tc_write_request *write)
{
    uint32_t stream = 0;
    if (series->n_samples > 0) {
        TC_TRY(name_stream(series, name));
        TC_TRY(tc_write_batch_stream(&write->batch, tc_buf_view(name), &stream));
    }
    for (size_t i = 0; i < series->n_samples; i++) {
        TC_TRY(tc_write_request_skip_invalid(
            write, add_sample(&write->batch, stream, series->samples[i])));
    }
    return series->n_histograms == 0
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "native histograms are not supported");
}

static tc_status read_series(const Prometheus__WriteRequest *message, tc_buf *name,
                             tc_write_request *write)
{
    size_t stem_bytes = name->len;
    uint32_t column;
    tc_status status =
        tc_write_batch_column(&write->batch, tc_bytes_text(TC_PROMETHEUS_COLUMN), &column);
    for (size_t i = 0; i < message->n_timeseries && status == TC_OK; i++) {
        tc_arena arena = {.limit_bytes = TC_PROMETHEUS_MAX_DECODED_BYTES};
        void *series;
        name->len = stem_bytes;
        status = tc_message_unpack(&prometheus__time_series__descriptor,
                                   tc_message_view(message->timeseries[i]), &arena, &series);
        TC_THEN(status, add_series(series, name, write));
        status = tc_write_request_skip_invalid(write, status);
        tc_arena_free(&arena);
    }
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
    tc_write_request write = {0};
    tc_buf name = {0};
    void *message;
    tc_status status = tc_prometheus_stem(request, &name);
    TC_THEN(status, tc_message_unpack(&prometheus__write_request__descriptor, tc_http_body(request),
                                      &arena, &message));
    TC_THEN(status, read_series(message, &name, &write));
    tc_arena_free(&arena);
    tc_buf_free(&name);
    return tc_write_request_finish(&write, status, services, reply);
}
