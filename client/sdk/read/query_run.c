/* query_run: runs a query on each of its streams, and makes one result of them. */
#include "base/parallel.h"
#include "client/core/values/statistic.h"
#include "client/sdk/read/layout.h"
#include "client/sdk/read/query.h"
#include "client/sdk/read/table_query.h"
#include "client/sdk/session/relocate.h"

enum {
    /* Fewer streams than this are not worth a call and a thread of their own. */
    MIN_JOBS_PER_CALL = 16
};

static bool is_same_stream(tc_stream *a, tc_stream *b)
{
    tc_location first = tc_stream_locate(a), second = tc_stream_locate(b);
    bool same = (a->follows_name && b->follows_name && tc_stream_compare(&a, &b) == 0) ||
                (TC_SAME(first.container->id, second.container->id) &&
                 first.resident == second.resident && !(a->follows_name && b->follows_name));
    tc_stream_close(first.container);
    tc_stream_close(second.container);
    return same;
}

static void sort_streams(tc_query *query)
{
    TC_SORT(&query->streams, tc_stream_compare);
    size_t kept = 0;
    TC_EACH (stream, &query->streams) {
        if (kept > 0 && is_same_stream(query->streams.items[kept - 1], *stream)) {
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
        tc_state *state = tc_stream_look(*stream, &(uint32_t){0});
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

/* A job for each stream that stands alone, and one for each table. */
typedef struct {
    tc_arena arena;
    tc_stream_refs containers;
    TC_VEC(tc_job *) jobs;
    tc_map table_ids;
    TC_VEC(tc_table_query *) tables;
} query_jobs;

static tc_status add_job(query_jobs *all, tc_query_context *shared, tc_stream *stream,
                         tc_location at, tc_result_block *block)
{
    TC_TRY(TC_RESERVE(&all->jobs, 1));
    if (!at.container->is_table) {
        tc_stream_query *alone;
        TC_TRY(tc_stream_refs_add(&all->containers, at.container));
        TC_TRY(TC_ARENA_NEW(&all->arena, alone, 1));
        tc_stream_query_init(alone, shared, at.container, block);
        return TC_PUSH(&all->jobs, &alone->job);
    }
    size_t number;
    TC_TRY(tc_map_add(&all->table_ids, TC_BYTES_OF(at.container->id), &number));
    if (number == all->tables.count) {
        tc_table_query *table;
        TC_TRY(tc_stream_refs_add(&all->containers, at.container));
        TC_TRY(TC_ARENA_NEW(&all->arena, table, 1));
        tc_table_query_init(table, shared, at.container);
        TC_TRY(TC_PUSH(&all->tables, table));
        all->jobs.items[all->jobs.count++] = &table->job;
    }
    return TC_PUSH(&all->tables.items[number]->parts,
                   (tc_table_query_part){stream, at.resident, .block = block});
}

static tc_status end_jobs(query_jobs *all, tc_query_context *shared, tc_status status)
{
    TC_EACH (job, &all->jobs) {
        if (!(*job)->stream->is_table) {
            tc_query_note_readable(shared, ((tc_stream_query *)*job)->readable);
            tc_stream_query_free((tc_stream_query *)*job);
            continue;
        }
        tc_table_query *table = (tc_table_query *)*job;
        if (table->job.stage == TC_JOB_FAILED) {
            size_t part = TC_MIN(table->first, table->parts.count - 1); /* it can fail at its end */
            status = tc_stream_annotate_error(table->parts.items[part].stream, status);
        }
        tc_table_query_free(table);
    }
    TC_VEC_FREE(&all->jobs);
    TC_VEC_FREE(&all->tables);
    tc_map_free(&all->table_ids);
    tc_stream_refs_free(&all->containers);
    tc_arena_free(&all->arena);
    return status;
}

typedef struct {
    tc_client *client;
    tc_job **jobs;
    size_t count, calls;
    size_t table_count; /* they come first, and all go in the first call */
} divided_jobs;

static size_t first_job_of(const divided_jobs *divided, size_t call)
{
    size_t even = divided->count * call / divided->calls;
    return call == 0 ? 0 : TC_MAX(even, divided->table_count);
}

static tc_status run_call(void *context, size_t call)
{
    const divided_jobs *divided = context;
    size_t first = first_job_of(divided, call);
    tc_attempt attempt = tc_attempt_begin(divided->client, 0);
    return tc_jobs_run(&attempt, divided->jobs + first, first_job_of(divided, call + 1) - first);
}

/* Many streams are divided among calls that run side by side, here and on the server. Tables write
 * to the query's context as they go, so they stay together. */
static tc_status run_jobs(tc_client *client, query_jobs *all)
{
    size_t width = tc_parallel_width(), worthwhile = all->jobs.count / MIN_JOBS_PER_CALL;
    divided_jobs divided = {client, all->jobs.items, all->jobs.count,
                            .calls = TC_MAX(TC_MIN(width, worthwhile), (size_t)1)};
    for (size_t i = 0; divided.calls > 1 && i < divided.count; i++) {
        tc_job *job = divided.jobs[i];
        if (job->stream->is_table) {
            divided.jobs[i] = divided.jobs[divided.table_count];
            divided.jobs[divided.table_count++] = job;
        }
    }
    return tc_parallel_run(divided.calls, run_call, &divided);
}

/* Also gives the data that any of the streams has, and the time that all of them permit. */
static tc_status stream_query_all(tc_query_context *shared, tc_result *result, tc_readable *common)
{
    const tc_query *query = shared->query;
    query_jobs all = {0};
    tc_status status = TC_OK;
    *common = (tc_readable){.limit = {TC_TIME_MIN, TC_TIME_MAX}};
    shared->all = common;
    for (size_t i = 0; i < query->streams.count && status == TC_OK; i++) {
        tc_location at = tc_stream_locate(query->streams.items[i]);
        status = add_job(&all, shared, query->streams.items[i], at, &result->blocks[i]);
        tc_stream_close(at.container);
    }
    TC_THEN(status, run_jobs(query->client, &all));
    status = end_jobs(&all, shared, status);
    common->limit = tc_range_hull(common->limit, common->data);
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
    if (!query->has_optional_columns) {
        TC_TRY(check_columns_exist(query, result));
    }
    return tc_result_finish(result, query, shared.parts);
}

/* After a stream was not found: TC_OK if the query can be run again. It drops those that it may
 * skip. */
static tc_status follow_streams(tc_query *query)
{
    bool may_move = query->skips_deleted;
    TC_EACH (stream, &query->streams) {
        may_move |= tc_stream_may_move(*stream);
    }
    if (!may_move) {
        return TC_ERR_NOT_FOUND;
    }
    TC_TRY(tc_streams_relocate(query->streams.items, query->streams.count));
    size_t kept = 0;
    TC_EACH (stream, &query->streams) {
        if ((*stream)->is_gone && !query->skips_deleted) {
            return tc_stream_annotate_error(*stream, TC_ERR_NOT_FOUND);
        }
        query->streams.items[kept] = *stream;
        kept += !(*stream)->is_gone;
    }
    query->streams.count = kept;
    return TC_OK;
}

static tc_status run_following(tc_query *query, uint64_t stats, tc_result **result)
{
    for (unsigned tries = 0;; tries++) {
        TC_TRY(TC_NEW(*result, 1));
        size_t count = query->streams.count;
        tc_status status = count > 0 ? run(query, stats, *result) : TC_OK;
        if (status == TC_OK) {
            return TC_OK;
        }
        tc_result_free(*result);
        *result = NULL;
        TC_TRY(status == TC_ERR_NOT_FOUND && tries < TC_MAX_RELOCATIONS ? follow_streams(query)
                                                                        : status);
        tries -= query->streams.count < count;
    }
}

tc_status tc_query_run_streams(tc_query *query, uint64_t stats, tc_result **result)
{
    *result = NULL;
    if (query->streams.count == 0) {
        return TC_FAIL(TC_ERR_INVALID, "a query needs a stream");
    }
    sort_streams(query);
    /* A copy that borrows the handles, since it may leave some out. */
    tc_query copy = *query;
    TC_TRY(TC_NEW(copy.streams.items, query->streams.count));
    memcpy(copy.streams.items, query->streams.items,
           query->streams.count * sizeof *copy.streams.items);
    tc_status status = run_following(&copy, stats, result);
    TC_VEC_FREE(&copy.streams);
    return status;
}
