/* streams: the SDK at work on a stream, with replies from a hostile server or with forged contents.
 * An input's first byte picks who does what to which stream. */
#include "client/sdk/cohort/cohort_stream.h"
#include "client/sdk/session/job.h"
#include "tests/fuzz/forge.h"
#include "tests/fuzz/machine.h"
#include "tests/fuzz/wire.h"
#include "tests/fuzz/world.h"

static void read_result(const tc_result *result)
{
    char text[TC_TEXT_BYTES];
    for (size_t row = 0; row < TC_MIN(tc_result_row_count(result), (size_t)8); row++) {
        REQUIRE(tc_result_start(result, row) <= tc_result_end(result, row));
        for (tc_stat stat = 0; tc_stat_name(stat) != NULL; stat++) {
            REQUIRE(tc_result_text(result, row, stat, text) < sizeof text);
        }
        double low, high;
        tc_result_quantile(result, row, 0, &low, &high);
    }
}

static tc_query *query_of(tc_stream *stream, tc_stat first, tc_stat last)
{
    tc_query *query;
    MUST(tc_query_new(stream->client, &query));
    MUST(tc_query_add_stream(query, stream));
    for (tc_stat stat = first; stat <= last; stat++) {
        MUST(tc_query_add_stat(query, stat));
    }
    return query;
}

static tc_status finish_query(tc_query *query)
{
    tc_result *result = NULL;
    tc_status status = tc_query_run(query, &result);
    if (status == TC_OK) {
        read_result(result);
    }
    tc_result_free(result);
    tc_query_free(query);
    return status;
}

static tc_status total(tc_stream *stream)
{
    return finish_query(query_of(stream, TC_STAT_COUNT, TC_STAT_MEAN));
}

static tc_status daily_means(tc_stream *stream)
{
    tc_query *query = query_of(stream, TC_STAT_MEAN, TC_STAT_MEAN);
    MUST(tc_query_set_every(query, "1d"));
    return finish_query(query);
}

static tc_status by_day(tc_stream *stream)
{
    tc_query *query = query_of(stream, TC_STAT_COUNT, TC_STAT_INCREASE);
    MUST(tc_query_add_column(query, "value"));
    MUST(tc_query_set_every(query, "1d"));
    MUST(tc_query_set_range(query, START + HOUR, START + 6 * DAY));
    MUST(tc_query_set_fill(query, TC_FILL_LINEAR));
    return finish_query(query);
}

static tc_status median(tc_stream *stream)
{
    tc_query *query = query_of(stream, TC_STAT_MIN, TC_STAT_MAX);
    MUST(tc_query_add_column(query, "value"));
    MUST(tc_query_add_quantile(query, 0.5));
    tc_query_set_approximate(query, true);
    return finish_query(query);
}

static tc_status scan(tc_stream *stream)
{
    tc_scan *points;
    TC_TRY(tc_scan_open(stream, NULL, 0, TC_TIME_MIN, TC_TIME_MAX, &points));
    const tc_value *values = NULL;
    tc_status status;
    int64_t time_ns, least_ns = TC_TIME_MIN;
    for (int left = 1000;
         (status = tc_scan_next(points, &time_ns, &values)) == TC_OK && values != NULL && left > 0;
         left--) {
        REQUIRE(time_ns >= least_ns);
        least_ns = time_ns;
    }
    tc_scan_close(points);
    return status;
}

static tc_status audit(tc_stream *stream)
{
    tc_audit *findings;
    TC_TRY(tc_stream_audit(stream, TC_TIME_MIN, TC_TIME_MAX, &findings));
    tc_audit_free(findings);
    return TC_OK;
}

static tc_status correct(tc_stream *stream)
{
    return world_write(stream, START + DAY, 2 * DAY + HOUR, 3, true);
}

static tc_status erase(tc_stream *stream)
{
    return tc_stream_delete_range(stream, START + HOUR, START + 5 * DAY);
}

static tc_status expire(tc_stream *stream)
{
    return tc_stream_set_retention(stream, "2d", "4d");
}

static tc_status repair(tc_stream *stream)
{
    return tc_stream_repair(stream, NULL, NULL);
}

static tc_status share(tc_stream *stream)
{
    return world_grant(stream, READER);
}

static void see_grant(void *context, const tc_permit *permit)
{
    (void)context;
    REQUIRE(tc_permit_holder(permit)[0] != '\0' && tc_permit_description(permit)[0] != '\0');
}

static tc_status describe(tc_stream *stream)
{
    int64_t from_ns, to_ns;
    REQUIRE(tc_stream_window(stream) != NULL && tc_stream_epoch(stream) != NULL);
    tc_stream_decayed(stream, &from_ns, &to_ns);
    TC_TRY(tc_stream_each_grant(stream, see_grant, NULL));
    return tc_stream_extent(stream, &from_ns, &to_ns);
}

static tc_status fetch_message(tc_stream *stream)
{
    enum {
        MAX_BYTES = 64
    };
    tc_buf message = {0};
    int64_t slot;
    tc_status status = tc_cohort_stream_get(stream, 1, MAX_BYTES, &message);
    REQUIRE(message.len <= MAX_BYTES);
    tc_buf_free(&message);
    return TC_THEN(status, tc_cohort_stream_last(stream, &slot));
}

static tc_status list(tc_stream *stream)
{
    tc_stream_list *streams;
    TC_TRY(tc_client_check(stream->client, true));
    TC_TRY(tc_stream_list_open(stream->client, NULL, &streams));
    tc_stream_list_close(streams);
    return TC_OK;
}

static const struct {
    role who;
    stream_kind stream;
    tc_status (*act)(tc_stream *stream);
} scenes[] = {
    {READER, RICH, by_day},
    {READER, RICH, scan},
    {READER, RICH, audit},
    {READER, RICH, median},
    {DAY_READER, RICH, daily_means},
    {WRITER, RICH, correct},
    {WRITER, RICH, erase},
    {RELAY, RICH, describe},
    {OWNER, RICH, share},
    {OWNER, RICH, describe},
    {OWNER, RICH, expire},
    {OWNER, SPARSE, total},
    {OWNER, SPARSE, correct},
    {OWNER, PLAIN, scan},
    {OWNER, SENSOR, total},
    {OWNER, SENSOR, repair},
    {OWNER, COHORT_STREAM, fetch_message},
    {RELAY, SENSOR, list},
};

enum {
    /* A list's handles would have the home remember a forgery. */
    FORGED_SCENES = TC_COUNT(scenes) - 1
};

/* On a handle that knows nothing and leaves no trace. */
static bool play(size_t scene)
{
    static const tc_job_type opening = {NULL, tc_job_plan_nothing, tc_job_finish, false,
                                        TC_BROKEN_FAIL};
    tc_client *client = world.clients[scenes[scene].who];
    tc_job job = {.type = &opening};
    MUST(tc_stream_by_id(client, &world.streams[scenes[scene].stream]->id, false, &job.stream));
    TC_ASSERT(tc_stream_detach(job.stream, &(tc_anchor){0}) == TC_OK);
    tc_status status = tc_jobs_run_array(client, &job, 1, sizeof job);
    TC_THEN(status, scenes[scene].act(job.stream));
    REQUIRE(status != TC_ERR_MEMORY);
    tc_stream_close(job.stream);
    tc_idle_calls_clear(&client->idle_calls);
    return status == TC_OK || status == TC_ERR_NO_SPACE;
}

static void sow_replies(void)
{
    for (size_t scene = 0; scene < TC_COUNT(scenes); scene++) {
        tc_buf input = {0};
        tc_buf_u8(&input, (uint8_t)scene);
        wire.replies = &input;
        MUST(play(scene) ? TC_OK : TC_ERR_INVALID);
        wire.replies = NULL;
        seed_buf(&input);
    }
}

static bool run_replies(tc_bytes input)
{
    tc_cursor in = tc_cursor_over(input);
    wire.script = &in;
    bool accepted = play(tc_cursor_u8(&in) % TC_COUNT(scenes));
    wire.script = NULL;
    return accepted;
}

static void sow_forgeries(forgery kind)
{
    for (size_t scene = 0; scene < FORGED_SCENES; scene++) {
        buf_list seen = {0};
        forge_watch(kind, &seen);
        play(scene);
        forge_end();
        for (size_t nth = 0; nth < TC_MIN(seen.count, (size_t)6); nth++) {
            tc_buf input = {0};
            tc_buf_put(&input, TC_BYTES_OF(((uint8_t[]){(uint8_t)scene, (uint8_t)nth})));
            tc_buf_put(&input, tc_buf_view(&seen.items[nth]));
            seed_buf(&input);
        }
        buf_list_free(&seen);
    }
}

static bool run_forgery(forgery kind, tc_bytes input)
{
    tc_cursor in = tc_cursor_over(input);
    size_t scene = tc_cursor_u8(&in) % FORGED_SCENES;
    unsigned nth = tc_cursor_u8(&in) % 16;
    forge_begin(kind, nth, in.rest);
    bool accepted = play(scene);
    return forge_end() && accepted;
}

#define FORGED(name, kind)                                                                         \
    static void sow_##name(void)                                                                   \
    {                                                                                              \
        sow_forgeries(kind);                                                                       \
    }                                                                                              \
    static bool run_##name(tc_bytes input)                                                         \
    {                                                                                              \
        return run_forgery(kind, input);                                                           \
    }

FORGED(definition, FORGE_DEFINITION)
FORGED(keyring, FORGE_KEYRING)
FORGED(config, FORGE_CONFIG)
FORGED(manifest, FORGE_MANIFEST)
FORGED(page, FORGE_PAGE)
FORGED(salted, FORGE_SALTED)
FORGED(summary, FORGE_SUMMARY)
FORGED(digest, FORGE_DIGEST)
FORGED(chunk, FORGE_CHUNK)

const decoder stream_decoders[] = {
    {"replies", "replies", sow_replies, run_replies, 150},
    {"grants", "signed definitions", sow_definition, run_definition, 40},
    {"grants", "boxed keys", sow_keyring, run_keyring, 40},
    {"grants", "sealed stream configs", sow_config, run_config, 40},
    {"manifests", "signed manifests", sow_manifest, run_manifest, 60},
    {"manifests", "pages", sow_page, run_page, 40},
    {"records", "column names and segments", sow_salted, run_salted, 30},
    {"records", "summaries", sow_summary, run_summary, 30},
    {"records", "digests", sow_digest, run_digest, 30},
    {"records", "sealed chunks", sow_chunk, run_chunk, 30},
    {0},
};
