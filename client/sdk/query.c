#include "client/sdk/query.h"

#include "client/core/statistic.h"
#include "client/sdk/layout.h"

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
    TC_VEC_FREE(&query->borders);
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

static void drop_borders(tc_query *query)
{
    query->has_every = query->every.count > 0;
    query->borders.count = 0;
}

tc_status tc_query_set_range(tc_query *query, int64_t from_ns, int64_t to_ns)
{
    if (from_ns > to_ns) {
        return TC_FAIL(TC_ERR_INVALID, "the range ends before it starts");
    }
    drop_borders(query);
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
    drop_borders(query);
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
    query->every = period;
    drop_borders(query);
    return TC_OK;
}

tc_status tc_query_set_borders(tc_query *query, const int64_t *borders_ns, size_t count)
{
    if (count > TC_MAX_RESULT_ROWS + 1) {
        return TC_FAIL(TC_ERR_LIMIT, "a result has at most %zu rows", TC_MAX_RESULT_ROWS);
    }
    bool rising = count >= 2 && borders_ns[0] > TC_TIME_MIN && borders_ns[count - 1] < TC_TIME_MAX;
    for (size_t i = 1; rising && i < count; i++) {
        rising = borders_ns[i - 1] < borders_ns[i];
    }
    if (!rising) {
        return TC_FAIL(TC_ERR_INVALID, "borders are two or more rising times, with no open end");
    }
    TC_TRY(tc_query_set_range(query, borders_ns[0], borders_ns[count - 1]));
    TC_TRY(TC_RESERVE(&query->borders, count));
    memcpy(query->borders.items, borders_ns, count * sizeof *borders_ns);
    query->borders.count = count;
    query->every = (tc_period){0};
    query->has_every = true;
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

tc_status tc_query_add_quantile(tc_query *query, double fraction)
{
    if (!(fraction >= 0 && fraction <= 1) || query->quantile_count == TC_MAX_QUANTILES) {
        return TC_FAIL(TC_ERR_INVALID, "a query has at most %d quantiles, each from 0 to 1",
                       TC_MAX_QUANTILES);
    }
    query->quantiles[query->quantile_count++] = fraction;
    return TC_OK;
}

void tc_query_set_approximate(tc_query *query, bool approximate)
{
    query->approximate = approximate;
}

void tc_query_set_histogram(tc_query *query, bool histogram)
{
    query->histogram = histogram;
}

tc_status tc_query_set_fill(tc_query *query, tc_fill fill)
{
    if ((unsigned)fill > TC_FILL_LINEAR) {
        return TC_FAIL(TC_ERR_INVALID, "there is no fill number %d", (int)fill);
    }
    query->fill = fill;
    return TC_OK;
}

void tc_query_set_combine(tc_query *query, bool combine)
{
    query->combine = combine;
}

tc_status tc_query_range(const tc_query *query, const tc_zone *stream_zone, tc_range *range)
{
    const tc_zone *zone = query->zone != NULL ? query->zone : stream_zone;
    *range = query->range;
    TC_TRY(query->from_text != NULL ? tc_time_parse(zone, query->from_text, &range->from) : TC_OK);
    TC_TRY(query->to_text != NULL ? tc_time_parse(zone, query->to_text, &range->to) : TC_OK);
    return range->from <= range->to ? TC_OK
                                    : TC_FAIL(TC_ERR_INVALID, "the range ends before it starts");
}

/* ---- Running ---- */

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

/* Those of count, mean, min and max that every stream's grants allow; else whatever they allow. */
static tc_status default_stats(const tc_query *query, uint64_t *stats)
{
    const uint64_t usual =
        1U << TC_STAT_COUNT | 1U << TC_STAT_MEAN | 1U << TC_STAT_MIN | 1U << TC_STAT_MAX;
    uint32_t parts = UINT32_MAX;
    TC_EACH (stream, &query->streams) {
        tc_range range;
        TC_TRY(tc_query_range(query, tc_stream_zone(*stream), &range));
        tc_state *state = tc_stream_state(*stream);
        parts &= tc_reach_parts(state, range, query->every);
        tc_state_release(state);
    }
    uint64_t allowed = 0;
    for (tc_stat stat = 0; tc_stat_name(stat) != NULL; stat++) {
        allowed |= (uint64_t)((tc_statistic_parts(stat) & ~parts) == 0) << stat;
    }
    *stats = (allowed & usual) != 0 ? allowed & usual : allowed != 0 ? allowed : usual;
    return TC_OK;
}

static uint32_t parts_of(const tc_query *query, uint64_t stats)
{
    uint32_t parts = (tc_query_needs_values(query) ? TC_PART_COUNT | TC_PART_POINTS : 0) |
                     (tc_query_needs_bins(query) ? TC_PART_COUNT | TC_PART_MIN | TC_PART_MAX : 0);
    for (tc_stat stat = 0; tc_stat_name(stat) != NULL; stat++) {
        parts |= stats >> stat & 1 ? tc_statistic_parts(stat) : 0;
    }
    return parts;
}

/* Also gives the data that any of the streams has, and the time that all of them permit. */
static tc_status survey_all(tc_inquiry *inquiry, tc_result *result, tc_reach *common)
{
    const tc_query *query = inquiry->query;
    size_t count = query->streams.count;
    tc_survey *surveys;
    TC_TRY(TC_NEW(surveys, count));
    for (size_t i = 0; i < count; i++) {
        tc_survey_init(&surveys[i], inquiry, query->streams.items[i], &result->blocks[i]);
    }
    tc_status status = tc_jobs_run_array(query->client, surveys, count, sizeof *surveys);
    *common = (tc_reach){.limit = {TC_TIME_MIN, TC_TIME_MAX}};
    for (size_t i = 0; i < count; i++) {
        common->limit = tc_range_clip(common->limit, surveys[i].reach.limit);
        common->data = tc_range_hull(common->data, surveys[i].reach.data);
        tc_survey_free(&surveys[i]);
    }
    common->limit = tc_range_hull(common->limit, common->data);
    free(surveys);
    return status;
}

static tc_status check_zones_agree(const tc_query *query)
{
    const char *first = tc_zone_name(tc_stream_zone(query->streams.items[0]));
    TC_EACH (stream, &query->streams) {
        const char *zone = tc_zone_name(tc_stream_zone(*stream));
        if (strcmp(zone, first) != 0) {
            return TC_FAIL(TC_ERR_INVALID,
                           "the streams are in %s and %s; to combine them, choose a zone with --tz",
                           first, zone);
        }
    }
    return TC_OK;
}

static tc_status run(tc_query *query, tc_result *result)
{
    bool has_defaults = query->stats == 0 && query->quantile_count == 0 && !query->histogram;
    result->stats = query->stats;
    TC_TRY(has_defaults ? default_stats(query, &result->stats) : TC_OK);
    TC_TRY(TC_NEW(result->blocks, query->streams.count));
    result->block_count = query->streams.count;

    tc_inquiry inquiry = {query, .parts = parts_of(query, result->stats)};
    tc_reach common, unused;
    tc_range range;
    TC_TRY(tc_query_range(query, tc_stream_zone(query->streams.items[0]), &range));
    if (query->combine && query->zone == NULL) {
        tc_range other;
        TC_EACH (stream, &query->streams) {
            TC_TRY(tc_query_range(query, tc_stream_zone(*stream), &other));
            TC_TRY(other.from != range.from || other.to != range.to ? check_zones_agree(query)
                                                                    : TC_OK);
        }
    }
    if (query->combine && query->has_every && tc_range_is_open(range)) {
        inquiry.only_reach = true;
        TC_TRY(survey_all(&inquiry, result, &common));
        inquiry.only_reach = false;
        inquiry.common = &common;
    }
    TC_TRY(survey_all(&inquiry, result, &unused));
    TC_TRY(check_columns_exist(query, result));
    return tc_result_finish(result, query, inquiry.parts);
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
