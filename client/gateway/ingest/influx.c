#include "client/gateway/ingest/influx.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/name.h"
#include "client/formats/line_protocol.h"
#include "client/gateway/core/log.h"
#include "client/gateway/core/naming.h"
#include "client/gateway/core/precision.h"
#include "client/gateway/ingest/series_pool.h"
#include "client/gateway/ingest/write_request.h"

#include <stdatomic.h>

typedef struct {
    tc_row_sink sink;
    const tc_services *services;
    tc_write_request write;
    tc_pooled_series series;
    TC_VEC(uint32_t)
    columns; /* the batch's number for each kind of each of the sink's, plus one; or zero */
    tc_status failure; /* that is not a line's fault */
} reading;

tc_status tc_influx_ping(const tc_services *services, const tc_http_request *request,
                         tc_http_reply *reply)
{
    (void)services, (void)request;
    reply->code = 204;
    return TC_OK;
}

tc_status tc_influx_health(const tc_services *services, const tc_http_request *request,
                           tc_http_reply *reply)
{
    (void)services, (void)request;
    tc_json json;
    tc_json_open(&reply->body, &json);
    tc_json_begin_object(&json, NULL);
    tc_json_text(&json, "name", "timecrypt");
    tc_json_text(&json, "status", "pass");
    tc_json_text(&json, "version", tc_version());
    tc_json_end(&json);
    tc_json_close(&json);
    tc_buf_u8(&reply->body, '\n');
    return TC_OK;
}

tc_status tc_influx_flux(const tc_services *services, const tc_http_request *request,
                         tc_http_reply *reply)
{
    (void)services, (void)request, (void)reply;
    return TC_FAIL(TC_ERR_INVALID, "Flux is not supported; send InfluxQL to /query");
}

static tc_status find_stream(reading *r, const tc_row *row, uint32_t *stream)
{
    tc_series_note *note = row->note;
    if (note->pass != r->series.pass) {
        note->is_checked = note->is_checked || tc_name_is_plain(row->stream);
        TC_TRY(note->is_checked
                   ? tc_write_batch_append_stream(&r->write.batch, row->stream, &note->place)
                   : tc_write_batch_stream(&r->write.batch, row->stream, &note->place));
        note->pass = r->series.pass;
    }
    *stream = note->place;
    return TC_OK;
}

static tc_write_batch_kind kind_of(const tc_row_cell *cell)
{
    return cell->value.type == TC_TYPE_TEXT ? TC_BATCH_TEXTS
           : cell->is_boolean               ? TC_BATCH_BOOLEANS
                                            : TC_BATCH_NUMBERS;
}

static uint32_t *column_of(const reading *r, const tc_row_cell *cell)
{
    return &r->columns.items[(size_t)cell->column * TC_BATCH_KINDS + kind_of(cell)];
}

static tc_status add_row(reading *r, const tc_row *row)
{
    tc_write_batch *batch = &r->write.batch;
    uint32_t stream;
    int64_t time_ns;
    if (!tc_civil_join(row->time.local_s, row->time.fraction_ns, &time_ns)) {
        return TC_FAIL(TC_ERR_INVALID, "the time is outside the years 1678 to 2261");
    }
    while (r->columns.count < r->sink.columns.keys.count * TC_BATCH_KINDS) {
        TC_TRY(TC_PUSH(&r->columns, 0));
    }
    /* All of a line is checked before any of it is added. */
    for (const tc_row_cell *cell = row->cells; cell < row->cells + row->cell_count; cell++) {
        uint32_t *known = column_of(r, cell), column;
        if (*known == 0) {
            TC_TRY(tc_write_batch_column(batch, r->sink.columns.keys.items[cell->column],
                                         kind_of(cell), &column));
            *known = column + 1;
        }
    }
    TC_TRY(find_stream(r, row, &stream));
    for (const tc_row_cell *cell = row->cells; cell < row->cells + row->cell_count; cell++) {
        TC_TRY(tc_write_batch_add(batch, stream, *column_of(r, cell) - 1, time_ns, cell->value));
    }
    return TC_OK;
}

static tc_status put_row(tc_row_sink *sink, const tc_row *row)
{
    reading *r = (reading *)sink;
    tc_status status = add_row(r, row);
    r->failure = status == TC_ERR_INVALID ? TC_OK : status;
    return status;
}

static tc_status pass_over(tc_row_sink *sink)
{
    reading *r = (reading *)sink;
    return r->failure != TC_OK ? r->failure
                               : tc_write_request_skip_invalid(&r->write, TC_ERR_INVALID);
}

static tc_status chooses_former(tc_row_sink *sink, const char *former, const char *name,
                                bool is_exported, bool *chooses)
{
    (void)is_exported;
    bool has_own = false;
    const tc_services *services = ((reading *)sink)->services;
    tc_buf canonical = {0};
    *chooses = tc_name_canonical(former, false, &canonical) == TC_OK &&
               tc_services_allow(services, tc_buf_text(&canonical));
    tc_buf_free(&canonical);
    TC_TRY(*chooses ? tc_stream_cache_has(services->cache, former, chooses) : TC_OK);
    TC_TRY(*chooses ? tc_stream_cache_has(services->cache, name, &has_own) : TC_OK);
    *chooses &= !has_own;
    return TC_OK;
}

/* There is one policy, and it keeps everything. */
static void note_policy(const char *policy)
{
    static atomic_flag has_logged = ATOMIC_FLAG_INIT;
    if (policy != NULL && policy[0] != '\0' && strcmp(policy, "autogen") != 0 &&
        !atomic_flag_test_and_set(&has_logged)) {
        TC_GATEWAY_LOG("a write names a retention policy with rp=, which has no effect: its points "
                       "are kept for ever. To limit that, run timecrypt retention 'DATABASE.*' "
                       "--points LENGTH --future");
    }
}

static tc_status read_precision(const char *text, int64_t *unit_ns)
{
    *unit_ns = text != NULL && text[0] != '\0' ? tc_precision_ns(text) : 1;
    return *unit_ns > 0
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID,
                         "the precision is one of ns, us, ms, s, m and h, not '%.20s'", text);
}

static tc_status read_lines(tc_series_pool *pool, const tc_http_request *request,
                            const char *database, reading *r)
{

    tc_buf stem = {0};
    tc_read_options options = {0};
    tc_input input;
    tc_input_over("line", tc_http_body(request), &input);
    tc_status status =
        read_precision(tc_http_parameter(request, "precision"), &options.precision_ns);
    TC_THEN(status, tc_naming_stem(database, &stem));
    options.stream = tc_buf_text(&stem);
    int64_t now_ns = tc_clock_now_ns();
    if (status == TC_OK) {
        tc_series_pool_take(pool, tc_buf_view(&stem), &r->series);
        status = tc_line_protocol_read_more(
            &input, &options, now_ns - now_ns % options.precision_ns, &r->series.known, &r->sink);
        tc_series_pool_put(pool, &r->series);
    }
    tc_buf_free(&stem);
    return status;
}

static tc_status write_lines(const tc_services *services, const tc_http_request *request,
                             const char *database, tc_http_reply *reply)
{
    reading r = {.sink = {.put = put_row, .pass_over = pass_over, .chooses_former = chooses_former},
                 .services = services};
    note_policy(tc_http_parameter(request, "rp"));
    tc_status status = read_lines(services->series_pool, request, database, &r);
    tc_map_free(&r.sink.columns);

    TC_VEC_FREE(&r.columns);
    return tc_write_request_finish(&r.write, status, services, reply);
}

tc_status tc_influx_write(const tc_services *services, const tc_http_request *request,
                          tc_http_reply *reply)
{
    const char *database = tc_http_parameter(request, "db");
    return database != NULL ? write_lines(services, request, database, reply)
                            : TC_FAIL(TC_ERR_INVALID, "database is required: add ?db=NAME");
}

/* Clients of InfluxDB 1.8 name a bucket DATABASE/POLICY, where the policy may be empty. */
tc_status tc_influx_write_v2(const tc_services *services, const tc_http_request *request,
                             tc_http_reply *reply)
{
    const char *bucket = tc_http_parameter(request, "bucket");
    if (bucket == NULL) {
        return TC_FAIL(TC_ERR_INVALID, "bucket is required: add ?bucket=NAME");
    }
    const char *slash = strrchr(bucket, '/');
    bool has_policy = slash != NULL && (slash[1] == '\0' || strcmp(slash, "/autogen") == 0);
    char *database;
    TC_TRY(tc_text_copy(tc_bytes_at(bucket, has_policy ? (size_t)(slash - bucket) : strlen(bucket)),
                        &database));
    tc_status status = write_lines(services, request, database, reply);
    free(database);
    return status;
}
