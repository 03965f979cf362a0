/* gateway: its routes, without HTTP, and its spool. Queries run against the world's streams. */
#include <inttypes.h>
#include <jansson.h>
#include <snappy-c.h>
#include <stdio.h>
#include <zstd.h>

#include "base/number.h"
#include "client/gateway/core/body.h"
#include "client/gateway/dashboard/dashboard.h"
#include "client/gateway/guard.h"
#include "client/gateway/influxql/route.h"
#include "client/gateway/influxql/syntax.h"
#include "client/gateway/ingest/influx.h"
#include "client/gateway/ingest/series_pool.h"
#include "client/gateway/ingest/spool.h"
#include "client/gateway/ingest/write_queue.h"
#include "client/gateway/prometheus/prometheus.h"
#include "client/gateway/promql/promql.h"
#include "client/gateway/promql/syntax.h"
#include "client/gateway/select/matcher.h"
#include "client/gateway/select/pattern.h"
#include "proto/packing.h"
#include "proto/prometheus.pb-c.h"
#include "tests/fuzz/machine.h"
#include "tests/fuzz/world.h"

/* Parameters and headers are lines of NAME=VALUE, of which the last counts. */
struct tc_http_request {
    tc_bytes body;
    char *parameters;
    size_t len;
    const char *database;
};

STAND_IN(const char *, tc_http_parameter, const tc_http_request *request, const char *name)
{
    const char *value = strcmp(name, "db") == 0 ? request->database : NULL;
    for (size_t at = 0, len = strlen(name); at < request->len;) {
        const char *line = request->parameters + at;
        value = strncmp(line, name, len) == 0 && line[len] == '=' ? line + len + 1 : value;
        at += strlen(line) + 1;
    }
    return value;
}

STAND_IN(const char *, tc_http_parameter_at, const tc_http_request *request, const char *name,
         size_t index)
{
    return index == 0 ? stand_in_tc_http_parameter(request, name) : NULL;
}

STAND_IN(const char *, tc_http_header, const tc_http_request *request, const char *name)
{
    return stand_in_tc_http_parameter(request, name);
}

STAND_IN(tc_bytes, tc_http_body, const tc_http_request *request)
{
    return request->body;
}

STAND_IN(tc_status, tc_write_queue_settle, tc_write_queue *write_queue)
{
    (void)write_queue;
    return TC_OK;
}

/* Whatever is acknowledged must come back from the spool. */
STAND_IN(tc_status, tc_write_queue_send, tc_write_queue *write_queue, tc_write_batch *batch)
{
    (void)write_queue;
    tc_buf encoded = {0}, again = {0};
    tc_write_batch read = {0};
    MUST(tc_write_batch_encode(batch, &encoded));
    MUST(tc_write_batch_decode(tc_buf_view(&encoded), &read));
    MUST(tc_write_batch_encode(&read, &again));
    require_same(&again, tc_buf_view(&encoded));
    tc_write_batch_free(&read);
    tc_buf_free(&encoded);
    return TC_OK;
}

static void require_json_lines(tc_bytes text)
{
    for (size_t at = 0; at + 1 < text.len;) {
        json_error_t error;
        json_t *document = json_loadb((const char *)text.data + at, text.len - at,
                                      JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &error);
        MUST(document != NULL ? TC_OK : TC_FAIL(TC_ERR_INVALID, "%s", error.text));
        json_decref(document);
        at += (size_t)error.position;
    }
}

static const tc_services *services_of(role who)
{
    static tc_services all[PEOPLE];
    tc_services *services = &all[who];
    if (services->client == NULL) {
        *services = (tc_services){world.clients[who], .id = tc_identity_id(world.identities[who])};
        MUST(tc_stream_cache_new(services->client, NULL, 100, &services->cache));
        MUST(tc_series_pool_new(&services->series_pool));
    }
    return services;
}

/* The parameter "as" has a reader run the gateway. */
static bool answer(tc_route_handler *handler, tc_bytes parameters, tc_bytes body)
{
    tc_http_request request = {body, .parameters = text_of(parameters)};
    request.len = strlen(request.parameters);
    for (size_t i = 0; i < request.len; i++) {
        request.parameters[i] =
            (char)(request.parameters[i] == '\n' ? '\0' : request.parameters[i]);
    }
    const char *as = stand_in_tc_http_parameter(&request, "as");
    role who = as == NULL ? OWNER : as[0] == 'd' ? DAY_READER : READER;
    char shared[128];
    snprintf(shared, sizeof shared, "%s/db", tc_identity_id(world.identities[OWNER]));
    request.database = who == OWNER ? "db" : shared;
    tc_http_reply reply = {0};
    tc_pattern_begin_request();
    tc_status status = handler(services_of(who), &request, &reply);
    MUST(status == TC_ERR_VERIFY || status == TC_ERR_MEMORY ? status : TC_OK);
    if (status == TC_OK && reply.type == NULL && reply.body.len < 100000) {
        require_json_lines(tc_buf_view(&reply.body));
    }
    tc_buf_free(&reply.body);
    free(request.parameters);
    return status == TC_OK;
}

#define WEEK " time >= '2021-03-30' AND time < now()"

static const char *const queries[] = {
    "SELECT mean(value), max(n) * 2 AS x FROM m WHERE" WEEK
    " GROUP BY time(1d, 1h), * fill(linear)",
    "SELECT * FROM \"db\".\"autogen\"./m/ WHERE host =~ /a|b/ AND n > -3.5 ORDER BY time DESC "
    "LIMIT 3 OFFSET 1",
    "SELECT derivative(sum(n), 1h), moving_average(last(value), 2) FROM m WHERE time > now() - 1w "
    "GROUP BY time(12h) fill(previous) tz('Europe/London')",
    "SELECT top(value, host, 2), n FROM m; SELECT percentile(n, 90), median(n), mode(n), "
    "stddev(n), spread(n) FROM m GROUP BY host SLIMIT 1 SOFFSET 1",
    "SELECT count(distinct(n)), integral(value, 1s), first(*) FROM m WHERE" WEEK
    " GROUP BY time(2d) fill(0)",
    "SELECT abs(n) % 3 | 1, pow(value, 2) / round(n), log(n::field, 2) FROM m WHERE (host::tag != "
    "'c' OR n <= 1)",
    "SELECT cumulative_sum(n), non_negative_difference(n), elapsed(n, 1m) FROM m -- note",
    "SELECT distinct(n) FROM m; SELECT bottom(n, 3) FROM m; SELECT min(/v/), host FROM m /* c */",
    "SHOW TAG VALUES ON db FROM m WITH KEY IN (host) WHERE host <> 'a' LIMIT 5; SHOW SERIES; SHOW "
    "DATABASES",
    "SHOW MEASUREMENTS WITH MEASUREMENT =~ /./; SHOW FIELD KEYS; SHOW TAG KEYS; SHOW RETENTION "
    "POLICIES; CREATE DATABASE x",
    "SELECT mean(n), max(value) FROM m WHERE time > now() - 9d GROUP BY time(1h)\nas=d",
    "SELECT last(n) FROM m; SELECT value FROM m WHERE time > 1.6e18\nas=r",
    "SELECT n FROM m WHERE host = $h AND n > "
    "$n\nparams={\"h\":\"a\",\"n\":1.5}\nepoch=ms\nchunked=true\nchunk_size=2",
};

static void sow_queries(void)
{
    seed_texts(queries, TC_COUNT(queries));
}

static bool run_syntax(tc_bytes input)
{
    tc_arena arena = {0};
    tc_ql_statement *statements;
    tc_status status = tc_ql_parse(input, NULL, &arena, &statements);
    REQUIRE(arena.used_bytes <= 4096 + 512 * input.len);
    tc_arena_free(&arena);
    return status == TC_OK;
}

static bool run_query(tc_bytes input)
{
    tc_buf parameters = {0};
    tc_buf_put(&parameters, tc_bytes_text("q="));
    tc_buf_put(&parameters, input);
    bool accepted = answer(tc_influxql_query, tc_buf_view(&parameters), tc_bytes_text(""));
    tc_buf_free(&parameters);
    return accepted;
}

static const char *const promql_queries[] = {
    ("sum by (host) (rate(m{host=~\"a|[\\\\w-.]\", x!=''}[5m] offset -1h)) / on (host) group_left "
     "(x) m_n"),
    "topk(2, avg_over_time(m[1d])) or bottomk by (host) (1, -m_n @ end()) unless m > bool 0x1f",
    "max_over_time(deriv(m_n[2h])[1d:1h] @ 1.6e9) ^ 2 % 3 atan2 scalar(vector(time()))",
    "label_replace(label_join(m, \"j\", \"-\", \"host\"), \"le\", \"${1}1\", \"j\", \"(?P<n>.*)\")",
    "histogram_quantile(0.9, count_values(\"le\", {__name__=~\"m.*\", \"host\"=`a`})) # note",
    "quantile_over_time(0.5, m[3d]) + predict_linear(m_n[1w], 60) - clamp(round(m, 5), 0, Inf)",
    "absent_over_time(none{a=\"b\"}[1m]) and ignoring (a) timestamp(m) >= day_of_week()",
    "stddev_over_time(m[6h]) + sum_over_time(m[2d])\nas=d",
    "min_over_time(m_n[1h30m])\nas=r\nlimit=1\nlookback_delta=1d\ntimeout=5s",
    "m[9d]\ntime=2021-04-01T00:00:00Z",
    "m\nmatch[]={host!~\"b\"}",
};

static void sow_promql(void)
{
    seed_texts(promql_queries, TC_COUNT(promql_queries));
}

static bool run_promql_syntax(tc_bytes input)
{
    tc_pq_syntax syntax = {0};
    char *text = text_of(input);
    tc_pattern_begin_request();
    tc_status status = tc_pq_parse(text, &syntax, &(tc_pq_node *){NULL});
    REQUIRE(syntax.arena.used_bytes <= 4096 + 1024 * input.len);
    tc_pq_syntax_free(&syntax);
    free(text);
    return status == TC_OK;
}

static bool run_promql(tc_bytes input)
{
    static tc_route_handler *const handlers[] = {tc_promql_query, tc_promql_query_range,
                                                 tc_promql_series};
    const int64_t day_s = 86400, end_s = tc_clock_now_ns() / TC_NS_PER_S / day_s * day_s;
    tc_buf parameters = {0};
    bool accepted = false;
    tc_buf_printf(&parameters,
                  "start=%" PRId64 "\nend=%" PRId64 "\nstep=1d\nquery=", end_s - 7 * day_s, end_s);
    tc_buf_put(&parameters, input);
    for (size_t i = 0; i < TC_COUNT(handlers); i++) {
        accepted |= answer(handlers[i], tc_buf_view(&parameters), tc_bytes_text(""));
    }
    tc_buf_free(&parameters);
    return accepted;
}

static void sow_lines(void)
{
    SEED_TEXTS("m,z=1,a=b\\ c v=1.5,n=2i 1617062400000000000\nm/x* v=t,s=\"x\"\n");
}

static bool run_lines(tc_bytes input)
{
    return answer(tc_influx_write, tc_bytes_text(""), input);
}

static void sow_dashboard(void)
{
    SEED_TEXTS(
        "stream=db.m,host=a\ncolumn=value\nsearch=db a",
        "stream=sparse\ncolumn=n\nfrom=1616000000000000000\nto=1617500000000000000\nbuckets=16",
        "stream=sparse\ncolumn=n\nlast=7d\nround=1\nstart=2021-03-18\nsearch=s*É",
        "stream=sparse\nreader=x\nresolution=1d\nstat=max\nexpires=90d\npreview=1");
}

static bool run_dashboard(tc_bytes input)
{
    answer(tc_dashboard_streams, input, input);
    answer(tc_dashboard_stream, input, input);
    if (memmem(input.data, input.len, "\npreview=1", 10) !=
        NULL) { /* others would change the world */
        answer(tc_dashboard_grant, input, input);
    }
    return answer(tc_dashboard_chart, input, input);
}

static tc_status guard(const tc_services *services, const tc_http_request *request,
                       tc_http_reply *reply)
{
    static tc_token_scope scope;
    static tc_token_file none = {.path = "", .lock = PTHREAD_MUTEX_INITIALIZER};
    tc_credential token = tc_credential_of(tc_bytes_text("open-sesame"));
    none.client = services->client;
    reply->type = "text/plain";
    bool passes_with_tls = tc_guard_check_origin(request, true, true) == TC_OK;
    TC_TRY(tc_guard_check_origin(request, false, false));
    REQUIRE(passes_with_tls == (tc_http_header(request, "Origin") == NULL));
    return tc_guard_check_token(request, &token, &none, &scope);
}

static void sow_headers(void)
{
    SEED_TEXTS("Host=localhost:8086\nOrigin=http://localhost:8086\nSec-Fetch-Site=same-origin\n"
               "Authorization=Bearer open-sesame",
               "Host=[::1]:8086\nAuthorization=Basic YTpvcGVuLXNlc2FtZQ==",
               "Host=127.0.0.1\nAuthorization=Token any:open-sesame", "p=open-sesame");
}

static bool run_headers(tc_bytes input)
{
    return answer(guard, input, input);
}

#define FIELD(text) tc_message_bytes(tc_bytes_text(text))

static void sow_remote_write(void)
{
    Prometheus__Label name = PROMETHEUS__LABEL__INIT, job = name;
    Prometheus__Sample sample = PROMETHEUS__SAMPLE__INIT;
    Prometheus__TimeSeries series = PROMETHEUS__TIME_SERIES__INIT;
    Prometheus__WriteRequest request = PROMETHEUS__WRITE_REQUEST__INIT;
    name.name = FIELD(TC_METRIC_LABEL), name.value = FIELD("up");
    job.name = FIELD("job"), job.value = FIELD("a b");
    sample.timestamp = START / TC_NS_PER_MS, sample.value = 1;
    series.n_labels = 2, series.labels = (Prometheus__Label *[]){&name, &job};
    series.n_samples = 1, series.samples = (Prometheus__Sample *[]){&sample};
    tc_buf packed = {0}, out = {0};
    MUST(tc_message_pack(&series.base, &packed));
    request.n_timeseries = 1;
    request.timeseries = (ProtobufCBinaryData[]){tc_message_bytes(tc_buf_view(&packed))};
    MUST(tc_message_pack(&request.base, &out));
    seed_buf(&out);
    tc_buf_free(&packed);
}

static bool run_remote_write(tc_bytes input)
{
    return answer(tc_prometheus_write, tc_bytes_text(""), input);
}

static void sow_remote_read(void)
{
    for (uint32_t type = 0; type < 4; type++) {
        Prometheus__LabelMatcher name = PROMETHEUS__LABEL_MATCHER__INIT, host = name;
        Prometheus__Query query = PROMETHEUS__QUERY__INIT;
        Prometheus__ReadRequest request = PROMETHEUS__READ_REQUEST__INIT;
        name.name = FIELD(TC_METRIC_LABEL), name.value = FIELD(type < 2 ? "m" : "m_n");
        host.name = FIELD("host"), host.value = FIELD(type < 2 ? "a" : "[ac].*"), host.type = type;
        query.start_timestamp_ms = START / TC_NS_PER_MS,
        query.end_timestamp_ms = NOW / TC_NS_PER_MS;
        query.n_matchers = 2, query.matchers = (Prometheus__LabelMatcher *[]){&name, &host};
        request.n_queries = 1, request.queries = (Prometheus__Query *[]){&query};
        tc_buf out = {0};
        MUST(tc_message_pack(&request.base, &out));
        seed_buf(&out);
    }
}

static bool run_remote_read(tc_bytes input)
{
    return answer(tc_prometheus_read, tc_bytes_text(""), input);
}

static void sow_bodies(void)
{
    char packed[256];
    size_t len = sizeof packed;
    REQUIRE(snappy_compress(queries[0], strlen(queries[0]), packed, &len) == SNAPPY_OK);
    seed(tc_bytes_at(packed, len));
    /* An empty gzip member. */
    seed(tc_bytes_at("\x1f\x8b\x08\0\0\0\0\0\0\x03\x03\0\0\0\0\0\0\0\0\0", 20));
}

static bool run_body(tc_bytes input)
{
    atomic_size_t held_bytes = 0;
    tc_body body = {.held_bytes = &held_bytes};
    MUST(tc_body_add(&body, input));
    tc_status status =
        input.len > 0 && input.data[0] == 0x1f ? tc_body_gunzip(&body) : tc_body_unsnappy(&body);
    REQUIRE(body.bytes.len <= TC_BODY_MAX_BYTES);
    tc_body_free(&body);
    REQUIRE(held_bytes == 0);
    return status == TC_OK;
}

static tc_write_batch small_batch(void)
{
    tc_write_batch batch = {0};
    uint32_t stream, column;
    MUST(tc_write_batch_stream(&batch, tc_bytes_text("db.m,host=a"), &stream));
    MUST(tc_write_batch_column(&batch, tc_bytes_text("value"), TC_BATCH_NUMBERS, &column));
    MUST(tc_write_batch_add(&batch, stream, column, START, tc_value_from_bits(TC_TYPE_INT, 1)));
    MUST(tc_write_batch_add(&batch, stream, column, NOW, tc_value_from_bits(TC_TYPE_DOUBLE, 1)));
    return batch;
}

static void sow_batches(void)
{
    uint8_t plain[256];
    tc_write_batch batch = small_batch();
    tc_buf encoded = {0};
    MUST(tc_write_batch_encode(&batch, &encoded));
    seed(tc_bytes_at(plain, ZSTD_decompress(plain, sizeof plain, encoded.data, encoded.len)));
    tc_buf_free(&encoded);
    tc_write_batch_free(&batch);
}

static bool run_batch(tc_bytes input)
{
    tc_buf packed = {0};
    tc_write_batch batch = {0};
    size_t room = ZSTD_compressBound(input.len);
    uint8_t *to = tc_buf_extend(&packed, room);
    packed.len = ZSTD_compress(to, room, input.data, input.len, -99);
    bool accepted = tc_write_batch_decode(tc_buf_view(&packed), &batch) == TC_OK;
    MUST(accepted ? stand_in_tc_write_queue_send(NULL, &batch) : TC_OK);
    tc_write_batch_free(&batch);
    tc_buf_free(&packed);
    return accepted;
}

static tc_spool *spool;

static void sow_spool(void)
{
    tc_write_batch batch = small_batch();
    tc_segment segment = {0};
    MUST(tc_spool_open(world.clients[OWNER], scratch_path("spool"), 1 << 20, &spool));
    MUST(tc_spool_append(spool, &batch));
    MUST(tc_spool_append(spool, &batch));
    MUST(tc_spool_read(spool, &segment));
    seed(tc_bytes_at(segment.bytes.data + segment.at, segment.bytes.len - segment.at));
    tc_buf_free(&segment.bytes);
    tc_write_batch_free(&batch);
}

static bool run_spool(tc_bytes input)
{
    tc_segment segment = {.bytes = {(uint8_t *)input.data, input.len}};
    for (size_t points = 1; points > 0;) {
        tc_write_batch batch = {0};
        MUST(tc_spool_next(spool, &segment, &batch));
        points = batch.points.count;
        REQUIRE(points == 0 || (points == 2 && batch.points.items[1].time_ns == NOW));
        tc_write_batch_free(&batch);
    }
    return segment.state < TC_SEGMENT_DAMAGED;
}

const decoder gateway_decoders[] = {
    {"influxql", "syntax", sow_queries, run_syntax, 2000},
    {"influxql", "queries", sow_queries, run_query, 500},
    {"promql", "syntax", sow_promql, run_promql_syntax, 2000},
    {"promql", "queries", sow_promql, run_promql, 300},
    {"line", "writes", sow_lines, run_lines, 1000},
    {"gateway", "remote writes", sow_remote_write, run_remote_write, 1000},
    {"gateway", "remote reads", sow_remote_read, run_remote_read, 200},
    {"headers", "origins and tokens", sow_headers, run_headers, 2000},
    {"gateway", "the dashboard", sow_dashboard, run_dashboard, 50},
    {"gateway", "compressed bodies", sow_bodies, run_body, 200},
    {"gateway", "batches", sow_batches, run_batch, 500},
    {"gateway", "the spool", sow_spool, run_spool, 500},
    {0},
};
