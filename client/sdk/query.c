#include "client/sdk/query.h"

#include "client/sdk/survey.h"

#define STAT(name) (UINT64_C(1) << TC_STAT_##name)

tc_status tc_query_new(tc_client *client, tc_query **query)
{
    TC_TRY(TC_NEW(*query, 1));
    (*query)->client = client;
    (*query)->range = (tc_range){TC_TIME_MIN, TC_TIME_MAX};
    return TC_OK;
}

void tc_query_free(tc_query *query)
{
    if (query == NULL) {
        return;
    }
    TC_EACH (stream, &query->streams) {
        tc_stream_close(*stream);
    }
    TC_VEC_FREE(&query->streams);
    tc_map_free(&query->columns);
    free(query->from_text);
    free(query->to_text);
    tc_zone_free(query->zone);
    free(query);
}

tc_status tc_query_add_stream(tc_query *query, tc_stream *stream)
{
    if (stream->client != query->client) {
        return TC_FAIL(TC_ERR_INVALID, "the stream and the query belong to different clients");
    }
    return TC_PUSH(&query->streams, tc_stream_retain(stream));
}

tc_status tc_query_add_column(tc_query *query, const char *name)
{
    size_t number;
    return tc_map_add(&query->columns, tc_bytes_text(name), &number);
}

tc_status tc_query_add_stat(tc_query *query, tc_stat stat)
{
    if (tc_stat_name(stat) == NULL) {
        return TC_FAIL(TC_ERR_INVALID, "there is no statistic number %d", (int)stat);
    }
    query->stats |= UINT64_C(1) << stat;
    return TC_OK;
}

static tc_status set_text(char **kept, const char *text)
{
    free(*kept);
    *kept = NULL;
    return text != NULL ? tc_text_copy(tc_bytes_text(text), kept) : TC_OK;
}

tc_status tc_query_set_range(tc_query *query, int64_t from_ns, int64_t to_ns)
{
    if (from_ns > to_ns) {
        return TC_FAIL(TC_ERR_INVALID, "the range ends before it starts");
    }
    query->range = (tc_range){from_ns, to_ns};
    TC_TRY(set_text(&query->from_text, NULL));
    return set_text(&query->to_text, NULL);
}

/* Only a date or a time of day depends on the zone. "now" is read once, for all streams. */
static tc_status set_end(const tc_zone *utc, const char *text, int64_t *time_ns, char **kept)
{
    TC_TRY(text != NULL ? tc_time_parse(utc, text, time_ns) : TC_OK);
    return set_text(kept, text != NULL && text[0] >= '0' && text[0] <= '9' ? text : NULL);
}

tc_status tc_query_set_range_text(tc_query *query, const char *from, const char *to)
{
    tc_zone *utc;
    TC_TRY(tc_zone_load("UTC", &utc));
    query->range = (tc_range){TC_TIME_MIN, TC_TIME_MAX};
    tc_status status = set_end(utc, from, &query->range.from, &query->from_text);
    TC_THEN(status, set_end(utc, to, &query->range.to, &query->to_text));
    tc_zone_free(utc);
    return status;
}

tc_status tc_query_set_every(tc_query *query, const char *every)
{
    tc_period period = {0};
    TC_TRY(every != NULL ? tc_period_parse(every, &period) : TC_OK);
    query->has_every = every != NULL;
    query->every = period;
    return TC_OK;
}

tc_status tc_query_set_zone(tc_query *query, const char *zone)
{
    tc_zone *loaded = NULL;
    TC_TRY(zone != NULL ? tc_zone_load(zone, &loaded) : TC_OK);
    tc_zone_free(query->zone);
    query->zone = loaded;
    return TC_OK;
}

static void sort_streams(tc_query *query)
{
    TC_SORT(&query->streams, tc_stream_compare);
    size_t kept = 0;
    TC_EACH (stream, &query->streams) {
        if (kept > 0 && TC_SAME(query->streams.items[kept - 1]->id, (*stream)->id)) {
            tc_stream_close(*stream);
        } else {
            query->streams.items[kept++] = *stream;
        }
    }
    query->streams.count = kept;
}

static tc_status check_columns_exist(const tc_query *query, const tc_result *result)
{
    TC_EACH (name, &query->columns.keys) {
        bool found = false;
        for (size_t i = 0; i < result->block_count && !found; i++) {
            found = tc_map_find(&result->blocks[i].columns, *name) != TC_MAP_MISSING;
        }
        if (!found) {
            return TC_FAIL(TC_ERR_INVALID, "%s no column '%s'; timecrypt streams lists the columns",
                           result->block_count == 1 ? "the stream has" : "the streams have",
                           (const char *)name->data);
        }
    }
    return TC_OK;
}

static tc_status run(tc_query *query, tc_result *result)
{
    size_t count = query->streams.count, rows = 0;
    result->stats =
        query->stats != 0 ? query->stats : STAT(COUNT) | STAT(MEAN) | STAT(MIN) | STAT(MAX);
    TC_TRY(TC_NEW(result->blocks, count));
    result->block_count = count;
    tc_survey *surveys;
    TC_TRY(TC_NEW(surveys, count));
    for (size_t i = 0; i < count; i++) {
        tc_survey_init(&surveys[i], query, query->streams.items[i], result->stats, &rows,
                       &result->blocks[i]);
    }
    tc_status status = tc_jobs_run_array(query->client, surveys, count, sizeof *surveys);
    for (size_t i = 0; i < count; i++) {
        tc_survey_free(&surveys[i]);
    }
    free(surveys);
    tc_result_seal(result);
    return status == TC_OK ? check_columns_exist(query, result) : status;
}

tc_status tc_query_run(tc_query *query, tc_result **result)
{
    *result = NULL;
    if (query->streams.count == 0) {
        return TC_FAIL(TC_ERR_INVALID, "a query needs a stream");
    }
    sort_streams(query);
    TC_TRY(TC_NEW(*result, 1));
    tc_status status = run(query, *result);
    if (status != TC_OK) {
        tc_result_free(*result);
        *result = NULL;
    }
    return status;
}
