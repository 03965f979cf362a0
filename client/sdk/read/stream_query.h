/* stream_query: the job that answers a query for one stream. It finds the ends of the data if the
 * range is open, lays out the buckets, and fills them a batch at a time.
 *
 * Parts that different series store are fetched in different passes, all on one snapshot. */
#ifndef TC_CLIENT_SDK_READ_STREAM_QUERY_H
#define TC_CLIENT_SDK_READ_STREAM_QUERY_H

#include "client/core/read/extent.h"
#include "client/core/read/plan.h"
#include "client/core/read/readable.h"
#include "client/sdk/read/recount.h"
#include "client/sdk/session/job.h"

/* What the stream queries of one query share. */
typedef struct {
    const tc_query *query;
    uint32_t parts; /* of its statistics */
    atomic_size_t rows, values;
    bool only_readable;        /* stop before the buckets */
    const tc_readable *common; /* in place of each stream's own, so that the buckets line up */
    tc_readable *all; /* gathers the data that any stream has, and the time that all permit */
} tc_query_context;

typedef struct {
    tc_bounds bounds;
    uint32_t parts;
    tc_column_set columns;
    bool beside;   /* for the points just outside the range, not for the buckets */
    bool recounts; /* it reads points for the recount */
} tc_pass;

typedef struct {
    tc_job job;
    tc_query_context *shared;
    tc_result_block *block;
    /* In a table: the caller has set `columns` and the extent's times, and the block gets the
     * table's names. */
    bool is_preset;
    tc_range asked; /* the query's range in this stream's zone */
    tc_column_set columns;
    tc_extent extent;
    tc_readable readable;
    bool laid_out;
    uint32_t *slots; /* by column number */
    TC_VEC(tc_pass) passes;
    size_t pass, next_bucket, planned_until;
    atomic_size_t values;
    tc_plan plan;
    tc_recount recount;
} tc_stream_query;

void tc_stream_query_init(tc_stream_query *stream_query, tc_query_context *shared,
                          tc_stream *stream, tc_result_block *block);
void tc_stream_query_free(tc_stream_query *stream_query);

/* The columns of one stream that a query is for. */
void tc_query_choose_columns(const tc_query_context *shared, const tc_state *state,
                             uint32_t resident, tc_range asked, tc_column_set *columns);

void tc_query_note_readable(tc_query_context *shared, tc_readable readable);

#endif
