/* optional: runs a query with as many of its optional streams as can answer it.
 *
 * A stream can fail a query in many ways: by its grants, its zone, its bins, its extent or its
 * data. So none of them is looked for. The query runs with them all, and after a failure with
 * halves of them: first without the other streams, which is cheap, and then with those that are
 * settled. */
#include "client/sdk/read/result.h"

#include <stdio.h>

typedef struct {
    const tc_query *query;
    uint64_t stats; /* the default ones, which optional streams have no say in */
    tc_map omissions;
    tc_status failure; /* the first */
    char failure_text[TC_ERROR_BYTES];
} choosing;

static tc_status retain_all(tc_stream *const *streams, size_t count, tc_stream_refs *to)
{
    for (size_t i = 0; i < count; i++) {
        TC_TRY(TC_PUSH(to, tc_stream_retain(streams[i])));
    }
    return TC_OK;
}

static tc_status run_with(const choosing *c, const tc_stream_refs *settled, tc_stream *const *tried,
                          size_t count, tc_result **result)
{
    tc_query trial = *c->query;
    trial.streams = (tc_stream_refs){0};
    *result = NULL;
    tc_status status = retain_all(settled->items, settled->count, &trial.streams);
    TC_THEN(status, retain_all(tried, count, &trial.streams));
    TC_THEN(status, tc_query_run_streams(&trial, c->stats, result));
    tc_stream_refs_free(&trial.streams);
    return status;
}

static bool is_a_streams_fault(tc_status status)
{
    return status != TC_OK && status != TC_ERR_UNAVAILABLE && status != TC_ERR_MEMORY &&
           status != TC_ERR_IO;
}

static tc_status omit(choosing *c, tc_stream *stream, tc_status status)
{
    if (c->failure == TC_OK) {
        c->failure = status;
        snprintf(c->failure_text, sizeof c->failure_text, "%s", tc_last_error());
    }
    if (strstr(tc_last_error(), tc_stream_name(stream)) == NULL) {
        tc_error_set("%s: %s", tc_stream_name(stream), tc_last_error());
    }
    return tc_map_add(&c->omissions, tc_bytes_text(tc_last_error()), &(size_t){0});
}

/* Adds to `passed` those of some streams that can answer together with `settled`, which may be the
 * same list. The depth is the logarithm of the count. */
static tc_status sift(choosing *c, const tc_stream_refs *settled, tc_stream *const *tried,
                      size_t count, tc_stream_refs *passed)
{
    if (count == 0) {
        return TC_OK;
    }
    tc_result *result;
    tc_status status = run_with(c, settled, tried, count, &result);
    tc_result_free(result);
    if (!is_a_streams_fault(status)) {
        return TC_THEN(status, retain_all(tried, count, passed));
    }
    if (count == 1) {
        return omit(c, tried[0], status);
    }
    TC_TRY(sift(c, settled, tried, count / 2, passed));
    return sift(c, settled, tried + count / 2, count - count / 2, passed);
}

static tc_status run_without_failing_ones(choosing *c, tc_result **result)
{
    const tc_query *query = c->query;
    tc_stream_refs able = {0}, settled = {0};
    tc_status status =
        sift(c, &(tc_stream_refs){0}, query->optional.items, query->optional.count, &able);
    TC_THEN(status, retain_all(query->streams.items, query->streams.count, &settled));
    TC_THEN(status, sift(c, &settled, able.items, able.count, &settled));
    TC_THEN(status, settled.count > 0 ? run_with(c, &settled, NULL, 0, result)
                                      : TC_FAIL(c->failure, "%s", c->failure_text));
    tc_stream_refs_free(&able);
    tc_stream_refs_free(&settled);
    return status;
}

tc_status tc_query_run(tc_query *query, tc_result **result)
{
    if (query->optional.count == 0) {
        return tc_query_run_streams(query, 0, result);
    }
    choosing c = {.query = query};
    *result = NULL;
    if (query->streams.count > 0) {
        TC_TRY(tc_query_default_stats(query, &c.stats));
    }
    tc_status status =
        run_with(&c, &query->streams, query->optional.items, query->optional.count, result);
    if (is_a_streams_fault(status)) {
        status = run_without_failing_ones(&c, result);
    }
    if (status == TC_OK) {
        TC_ASSERT(*result != NULL); /* if no stream was left, one of them has failed */
        (*result)->omissions = c.omissions;
    } else {
        tc_map_free(&c.omissions);
    }
    return status;
}
