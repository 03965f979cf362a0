#include "client/sdk/read/query.h"

#include "base/name.h"
#include "base/zone.h"
#include "client/core/values/statistic.h"
#include "client/sdk/read/result.h"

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
    TC_EACH (stream, &query->optional) {
        tc_stream_close(*stream);
    }
    TC_VEC_FREE(&query->streams);
    TC_VEC_FREE(&query->optional);
    tc_map_free(&query->columns);
    TC_VEC_FREE(&query->borders);
    free(query->group_by);
    free(query->from_text);
    free(query->to_text);
    tc_zone_free(query->zone);
    free(query);
}

static tc_status add_stream(const tc_query *query, tc_stream *stream, tc_stream_refs *to)
{
    if (stream->client != query->client) {
        return TC_FAIL(TC_ERR_INVALID, "the stream and the query belong to different clients");
    }
    return TC_PUSH(to, tc_stream_retain(stream));
}

tc_status tc_query_add_stream(tc_query *query, tc_stream *stream)
{
    return add_stream(query, stream, &query->streams);
}

tc_status tc_query_add_optional_stream(tc_query *query, tc_stream *stream)
{
    return add_stream(query, stream, &query->optional);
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
    query->is_elapsed[0] = query->is_elapsed[1] = false;
    TC_TRY(set_text(&query->from_text, NULL));
    return set_text(&query->to_text, NULL);
}

/* Only a date or a time of day depends on the zone. "now" is read once, for all streams. */
static tc_status set_end(const tc_zone *utc, const char *text, int64_t *time_ns, char **kept)
{
    if (text != NULL) {
        TC_TRY(tc_time_parse(utc, text, time_ns));
    }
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
    query->is_elapsed[0] = from != NULL && query->from_text == NULL;
    query->is_elapsed[1] = to != NULL && query->to_text == NULL;
    tc_zone_free(utc);
    return status;
}

tc_status tc_query_set_every(tc_query *query, const char *every)
{
    tc_period period = {0};
    if (every != NULL) {
        TC_TRY(tc_period_parse(every, &period));
    }
    query->every = period;
    query->profile = TC_PROFILE_NONE;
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
    query->profile = TC_PROFILE_NONE;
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
    if (zone != NULL) {
        TC_TRY(tc_zone_load(zone, &loaded));
    }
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
    free(query->group_by);
    query->group_by = NULL;
}

tc_status tc_query_set_group_by(tc_query *query, const char *label)
{
    tc_query_set_combine(query, false);
    if (label == NULL || label[0] == '\0') {
        return label == NULL ? TC_OK : TC_FAIL(TC_ERR_INVALID, "a label's name is not empty");
    }
    tc_buf key = {0};
    tc_name_escape(tc_bytes_text(label), true, &key);
    tc_buf_u8(&key, '=');
    tc_status status = tc_buf_status(&key);
    query->combine = TC_THEN(status, tc_text_copy(tc_buf_view(&key), &query->group_by)) == TC_OK;
    tc_buf_free(&key);
    return status;
}

tc_status tc_query_set_profile(tc_query *query, tc_profile profile)
{
    static const char *const lengths[] = {NULL, "1h", "1d", "1mo"};
    if ((size_t)profile >= TC_COUNT(lengths)) {
        return TC_FAIL(TC_ERR_INVALID, "there is no such profile");
    }
    TC_TRY(tc_query_set_every(query, lengths[profile]));
    query->profile = profile;
    return TC_OK;
}

void tc_query_set_optional_columns(tc_query *query, bool optional)
{
    query->has_optional_columns = optional;
}

void tc_query_set_skip_deleted(tc_query *query, bool skip)
{
    query->skips_deleted = skip;
}

tc_status tc_query_range(const tc_query *query, const tc_zone *stream_zone, tc_range *range)
{
    const tc_zone *zone = query->zone != NULL ? query->zone : stream_zone;
    *range = query->range;
    if (query->from_text != NULL) {
        TC_TRY(tc_time_parse(zone, query->from_text, &range->from));
    }
    if (query->to_text != NULL) {
        TC_TRY(tc_time_parse(zone, query->to_text, &range->to));
    }
    return range->from <= range->to ? TC_OK
                                    : TC_FAIL(TC_ERR_INVALID, "the range ends before it starts");
}
