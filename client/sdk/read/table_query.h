/* table_query: the job that answers a query for some streams of one table, on one snapshot.
 *
 * Streams whose buckets are the same are answered together, as columns of one stream query, so each
 * record is fetched and opened once. That block is then cut into one for each stream. */
#ifndef TC_CLIENT_SDK_READ_TABLE_QUERY_H
#define TC_CLIENT_SDK_READ_TABLE_QUERY_H

#include "client/core/read/table_extent.h"
#include "client/sdk/read/stream_query.h"

typedef struct {
    tc_stream *stream;
    uint32_t resident;
    tc_result_block *block;
    tc_range data;    /* from its first point to its last, where the range is open */
    tc_range buckets; /* the same for streams that are answered together */
} tc_table_query_part;

/* It must not move once it runs. */
typedef struct {
    tc_job job;
    tc_query_context *shared;
    TC_VEC(tc_table_query_part) parts;

    tc_range asked;
    tc_table_extent extent;
    bool knows_extents, is_sorted, is_running;
    size_t first, end; /* the parts that are being answered */
    tc_stream_query together;
    tc_result_block block;
} tc_table_query;

/* Add its parts afterwards. It borrows the handles. */
void tc_table_query_init(tc_table_query *table_query, tc_query_context *shared, tc_stream *table);
void tc_table_query_free(tc_table_query *table_query);

#endif
