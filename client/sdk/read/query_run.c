/* query_run: runs a query on each of its streams, and makes one result of them. */
#include "client/core/values/statistic.h"
#include "client/sdk/read/layout.h"
#include "client/sdk/read/query.h"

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
            return TC_FAIL_FOR(TC_CAUSE_NO_COLUMN, TC_ERR_INVALID, "%s no column '%s'",
                               result->block_count == 1 ? "the stream has" : "the streams have",
                               (const char *)name->data);
        }
    }
    return TC_OK;
}

tc_status tc_query_default_stats(const tc_query *query, uint64_t *stats)
{
    const uint64_t usual =
        1U << TC_STAT_COUNT | 1U << TC_STAT_MEAN | 1U << TC_STAT_MIN | 1U << TC_STAT_MAX;
    uint32_t parts = UINT32_MAX;
    TC_EACH (stream, &query->streams) {
        tc_range range;
        TC_TRY(tc_query_range(query, tc_stream_zone(*stream), &range));
        tc_state *state = tc_stream_state(*stream);
        parts &= tc_readable_parts(state, range, query->every);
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
static tc_status stream_query_all(tc_query_context *shared, tc_result *result, tc_readable *common)
{
    const tc_query *query = shared->query;
    size_t count = query->streams.count;
    tc_stream_query *stream_queries;
    TC_TRY(TC_NEW(stream_queries, count));
    for (size_t i = 0; i < count; i++) {
        tc_stream_query_init(&stream_queries[i], shared, query->streams.items[i],
                             &result->blocks[i]);
    }
    tc_status status =
        tc_jobs_run_array(query->client, stream_queries, count, sizeof *stream_queries);
    *common = (tc_readable){.limit = {TC_TIME_MIN, TC_TIME_MAX}};
    for (size_t i = 0; i < count; i++) {
        common->limit = tc_range_clip(common->limit, stream_queries[i].readable.limit);
        common->data = tc_range_hull(common->data, stream_queries[i].readable.data);
        tc_stream_query_free(&stream_queries[i]);
    }
    common->limit = tc_range_hull(common->limit, common->data);
    free(stream_queries);
    return status;
}

static tc_status check_zones_agree(const tc_query *query)
{
    const char *first = tc_zone_name(tc_stream_zone(query->streams.items[0]));
    TC_EACH (stream, &query->streams) {
        const char *zone = tc_zone_name(tc_stream_zone(*stream));
        if (strcmp(zone, first) != 0) {
            return TC_FAIL_FOR(
                TC_CAUSE_ZONES_DIFFER, TC_ERR_INVALID,
                "the streams are in %s and %s, and cannot be combined without one zone", first,
                zone);
        }
    }
    return TC_OK;
}

static tc_status run(tc_query *query, uint64_t defaults, tc_result *result)
{
    bool has_defaults = query->stats == 0 && query->quantile_count == 0 && !query->histogram;
    result->stats = has_defaults ? defaults : query->stats;
    if (has_defaults && defaults == 0) {
        TC_TRY(tc_query_default_stats(query, &result->stats));
    }
    TC_TRY(TC_NEW(result->blocks, query->streams.count));
    result->block_count = query->streams.count;

    tc_query_context shared = {query, .parts = parts_of(query, result->stats)};
    tc_readable common, unused;
    tc_range range;
    TC_TRY(tc_query_range(query, tc_stream_zone(query->streams.items[0]), &range));
    if (query->combine && query->zone == NULL) {
        tc_range other;
        TC_EACH (stream, &query->streams) {
            TC_TRY(tc_query_range(query, tc_stream_zone(*stream), &other));
            if (other.from != range.from || other.to != range.to) {
                TC_TRY(check_zones_agree(query));
            }
        }
    }
    if (query->combine && query->has_every && tc_range_is_open(range)) {
        shared.only_readable = true;
        TC_TRY(stream_query_all(&shared, result, &common));
        shared.only_readable = false;
        shared.common = &common;
    }
    TC_TRY(stream_query_all(&shared, result, &unused));
    TC_TRY(check_columns_exist(query, result));
    return tc_result_finish(result, query, shared.parts);
}

tc_status tc_query_run_streams(tc_query *query, uint64_t stats, tc_result **result)
{
    *result = NULL;
    if (query->streams.count == 0) {
        return TC_FAIL(TC_ERR_INVALID, "a query needs a stream");
    }
    sort_streams(query);
    TC_TRY(TC_NEW(*result, 1));
    tc_status status = run(query, stats, *result);
    if (status != TC_OK) {
        tc_result_free(*result);
        *result = NULL;
    }
    return status;
}
