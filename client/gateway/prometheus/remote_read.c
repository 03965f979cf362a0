#include "base/civil.h"
#include "base/grid.h"
#include "base/number.h"

#include "client/gateway/prometheus/prometheus.h"
#include "client/gateway/select/points.h"
#include "client/gateway/select/streams.h"
#include "proto/packing.h"
#include "proto/prometheus.pb-c.h"

#include <snappy-c.h>

enum {
    MAX_QUERIES = 64,
    MAX_MATCHERS = 64,
    MAX_SAMPLES = 5000000,

    MAX_RESULT_BYTES = 256 << 20
};

enum {
    MATCH_NEGATED = 1,
    MATCH_REGEX = 2
};

typedef struct {
    const char *stem;
    tc_stream_set streams;
    size_t samples, bytes; /* in the whole reply */
    tc_budget budget;

    /* The query under way. */
    const Prometheus__Query *query;
    tc_matcher matchers[MAX_MATCHERS];
    TC_VEC(Prometheus__Sample) found;
    tc_buf metric, result;
} reading;

static tc_status matches(reading *r, const tc_series_name *series, bool *all)
{
    return tc_matchers_hold(r->matchers, r->query->n_matchers, tc_buf_text(&r->metric), series,
                            all);
}

/* Of the points in one millisecond, the last counts. */
static tc_status add_sample(void *context, int64_t time_ns, const tc_value *values, bool *enough)
{
    (void)enough;
    reading *r = context;
    tc_value value = values[0];
    if (value.type == TC_TYPE_NONE) {
        return TC_OK;
    }
    Prometheus__Sample sample = PROMETHEUS__SAMPLE__INIT;
    sample.timestamp = tc_floor_div(time_ns, TC_NS_PER_MS);
    sample.value =
        (uint64_t)(value.type == TC_TYPE_INT ? tc_value_double((double)value.as.i) : value).as.i;
    r->found.count -=
        r->found.count > 0 && r->found.items[r->found.count - 1].timestamp == sample.timestamp;
    return ++r->samples <= MAX_SAMPLES
               ? TC_PUSH(&r->found, sample)
               : TC_FAIL(TC_ERR_LIMIT, "a remote read gives at most %d samples", MAX_SAMPLES);
}

static tc_status scan_samples(reading *r, tc_stream *stream, const char *column)
{
    int64_t end_ms = r->query->end_timestamp_ms;
    tc_range times = {tc_prometheus_ns(r->query->start_timestamp_ms),
                      tc_prometheus_ns(end_ms + (end_ms < INT64_MAX))};
    r->found.count = 0;
    return tc_select_points(stream, &column, 1, false, times, &r->budget, add_sample, r);
}

static tc_status add_label(const char *key, const char *value, tc_arena *arena,
                           Prometheus__TimeSeries *series)
{
    Prometheus__Label *label;
    TC_TRY(TC_ARENA_NEW(arena, label, 1));
    prometheus__label__init(label);
    label->name = tc_message_bytes(tc_bytes_text(key));
    label->value = tc_message_bytes(tc_bytes_text(value));
    series->labels[series->n_labels++] = label;
    return TC_OK;
}

static tc_status put_series(reading *r, const tc_series_name *name, tc_arena *arena)
{
    Prometheus__TimeSeries series = PROMETHEUS__TIME_SERIES__INIT, *only = &series;
    TC_TRY(TC_ARENA_NEW(arena, series.labels, name->tag_count + 1));
    TC_TRY(TC_ARENA_NEW(arena, series.samples, r->found.count));
    /* Labels go in order of name. */
    size_t tag = 0;
    for (; tag < name->tag_count && strcmp(name->tags[tag].key, TC_METRIC_LABEL) < 0; tag++) {
        TC_TRY(add_label(name->tags[tag].key, name->tags[tag].value, arena, &series));
    }
    TC_TRY(add_label(TC_METRIC_LABEL, tc_buf_text(&r->metric), arena, &series));
    tag += tag < name->tag_count && strcmp(name->tags[tag].key, TC_METRIC_LABEL) == 0;
    for (; tag < name->tag_count; tag++) {
        TC_TRY(add_label(name->tags[tag].key, name->tags[tag].value, arena, &series));
    }
    TC_EACH (sample, &r->found) {
        series.samples[series.n_samples++] = sample;
    }
    Prometheus__QueryResult result = PROMETHEUS__QUERY_RESULT__INIT;
    result.n_timeseries = 1;
    result.timeseries = &only;
    TC_TRY(tc_message_pack(&result.base, &r->result));
    return r->bytes + r->result.len <= MAX_RESULT_BYTES
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT, "a remote read gives at most %d MiB",
                         MAX_RESULT_BYTES >> 20);
}

/* A broken stream shows no columns, so it is taken to have Prometheus's own. */
static tc_status check_unless_unwanted(reading *r, tc_stream *stream, const tc_series_name *name)
{
    bool wanted;
    if (name->measurement == NULL || tc_stream_check(stream) == TC_OK) {
        return TC_OK;
    }
    TC_TRY(tc_prometheus_metric(name->measurement, TC_PROMETHEUS_COLUMN, &r->metric));
    TC_TRY(matches(r, name, &wanted));
    return wanted ? tc_stream_check(stream) : TC_OK;
}

static tc_status read_stream(reading *r, tc_stream *stream, tc_arena *arena)
{
    tc_series_name name;
    TC_TRY(tc_naming_split(r->stem, tc_stream_name(stream), arena, &name));
    TC_TRY(check_unless_unwanted(r, stream, &name));
    for (size_t i = 0; name.measurement != NULL && i < tc_stream_column_count(stream); i++) {
        TC_TRY(tc_budget_check(&r->budget));
        const char *column = tc_stream_column_name(stream, i);
        bool wanted;
        TC_TRY(tc_prometheus_metric(name.measurement, column, &r->metric));
        TC_TRY(matches(r, &name, &wanted));
        if (wanted) {
            TC_TRY(scan_samples(r, stream, column));
        }
        if (wanted && r->found.count > 0) {
            TC_TRY(put_series(r, &name, arena));
        }
    }
    return TC_OK;
}

static tc_status compile_matchers(reading *r)
{
    if (r->query->n_matchers > MAX_MATCHERS) {
        return TC_FAIL(TC_ERR_LIMIT, "a query has at most %d matchers", MAX_MATCHERS);
    }
    for (size_t i = 0; i < r->query->n_matchers; i++) {
        const Prometheus__LabelMatcher *matcher = r->query->matchers[i];
        if (matcher->type > (MATCH_REGEX | MATCH_NEGATED)) {
            return TC_FAIL(TC_ERR_INVALID, "there is no matcher of type %u", matcher->type);
        }
        TC_TRY(tc_matcher_init(tc_message_view(matcher->name), tc_message_view(matcher->value),
                               matcher->type & MATCH_REGEX, matcher->type & MATCH_NEGATED,
                               &r->matchers[i]));
    }
    return TC_OK;
}

static tc_status answer_query(reading *r, tc_buf *response)
{
    r->result.len = 0;
    tc_status status = compile_matchers(r);
    for (size_t i = 0; i < r->streams.count && status == TC_OK; i++) {
        tc_arena arena = {0};
        status = read_stream(r, r->streams.items[i], &arena);
        tc_arena_free(&arena);
    }
    for (size_t i = 0; i < MAX_MATCHERS; i++) {
        tc_matcher_free(&r->matchers[i]);
    }
    ProtobufCBinaryData result =
        tc_message_bytes(tc_bytes_at(tc_buf_text(&r->result), r->result.len));
    Prometheus__ReadResponse one = PROMETHEUS__READ_RESPONSE__INIT;
    one.n_results = 1;
    one.results = &result;
    r->bytes += r->result.len;
    TC_THEN(status, tc_buf_status(&r->result));
    return TC_THEN(status, tc_message_pack(&one.base, response));
}

static tc_status check_request(const Prometheus__ReadRequest *message)
{
    bool takes_samples = message->n_accepted_response_types == 0;
    for (size_t i = 0; i < message->n_accepted_response_types; i++) {
        takes_samples |= message->accepted_response_types[i] == 0;
    }
    if (!takes_samples) {
        return TC_FAIL(TC_ERR_INVALID, "only the response type SAMPLES is supported");
    }
    return message->n_queries <= MAX_QUERIES
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT, "a remote read has at most %d queries", MAX_QUERIES);
}

static tc_status compress(tc_buf *plain, tc_http_reply *reply)
{
    size_t len = snappy_max_compressed_length(plain->len);
    char *to = (char *)tc_buf_extend(&reply->body, len);
    TC_TRY(to != NULL && snappy_compress(tc_buf_text(plain), plain->len, to, &len) == SNAPPY_OK
               ? tc_buf_status(plain)
               : TC_NO_MEMORY());
    reply->body.len = len;
    reply->type = "application/x-protobuf";
    reply->encoding = "snappy";
    return TC_OK;
}

tc_status tc_prometheus_read(const tc_services *services, const tc_http_request *request,
                             tc_http_reply *reply)
{
    tc_arena arena = {.limit_bytes = TC_PROMETHEUS_MAX_DECODED_BYTES};
    tc_buf stem = {0}, response = {0};
    Prometheus__ReadRequest *message = NULL;
    tc_status status = tc_prometheus_stem(request, &stem);
    reading r = {.stem = tc_buf_text(&stem), .budget = tc_budget_begin()};
    TC_THEN(status, tc_message_unpack(&prometheus__read_request__descriptor, tc_http_body(request),
                                      &arena, (void **)&message));
    TC_THEN(status, check_request(message));
    TC_THEN(status, tc_select_streams(services, r.stem, &r.streams));
    for (size_t i = 0; status == TC_OK && i < message->n_queries; i++) {
        r.query = message->queries[i];
        status = answer_query(&r, &response);
    }
    tc_buf_free(&r.result);
    TC_THEN(status, compress(&response, reply));
    tc_stream_set_free(&r.streams);
    TC_VEC_FREE(&r.found);
    tc_buf_free(&r.metric);
    tc_buf_free(&response);
    tc_buf_free(&stem);
    tc_arena_free(&arena);
    return status;
}
