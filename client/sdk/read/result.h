/* result: a query's aggregates, as a block for each stream. */
#ifndef TC_CLIENT_SDK_READ_RESULT_H
#define TC_CLIENT_SDK_READ_RESULT_H

#include "client/core/values/quantile.h"
#include "client/sdk/read/query.h"

#define TC_MAX_RESULT_ROWS ((size_t)1 << 22)
#define TC_MAX_QUANTILE_VALUES ((size_t)1 << 26)

/* Before the range, and after it. */
enum {
    TC_SIDES = 2
};

/* The buckets with points, nearest on each side, from which an empty one is filled. */
typedef struct {
    uint32_t before, after;
} tc_fill_sources;

typedef struct {
    char *stream;
    tc_zone *zone;
    tc_map columns;   /* in order of name */
    int64_t *borders; /* one more than there are buckets */
    size_t bucket_count, first_row;

    /* For each column. */
    tc_aggregate *beside; /* TC_SIDES each */
    uint32_t *bin_counts;

    /* For each row, column by column. All but the cells are NULL unless the query needs them. */
    tc_aggregate *cells;
    tc_value_set *values;
    tc_quantile *quantiles; /* one for each of the query's */
    tc_fill_sources *sources;
} tc_result_block;

struct tc_result {
    uint64_t stats; /* a bit for each that was asked for */
    size_t quantile_count;
    tc_profile profile; /* with one, all borders but the last are the range's start */

    tc_result_block *blocks;
    size_t block_count, row_count;

    /* A cohort's: for each member, the time at which its contributions end. */
    int64_t *contributed_ns;
    size_t member_count;
    tc_map omissions; /* why optional streams were left out */
};

static inline size_t tc_result_block_rows(const tc_result_block *block)
{
    return block->columns.keys.count * block->bucket_count;
}

/* Gives a block these columns, sorted; and then, once it has its buckets, its cells. */
TC_MUST_CHECK tc_status tc_result_block_name(tc_result_block *block, const tc_map *names);
TC_MUST_CHECK tc_status tc_result_block_allocate(tc_result_block *block, const tc_query *query);
void tc_result_block_set_bins(tc_result_block *block, size_t column, uint32_t bin_count,
                              tc_bounds bounds);
void tc_result_block_drop_values(tc_result_block *block);

/* Leaves it zeroed. */
void tc_result_block_free(tc_result_block *block);

/* Does what needs all the answers: links buckets, combines streams, finds quantiles, and fills
 * gaps. It is in finish.c. */
TC_MUST_CHECK tc_status tc_result_finish(tc_result *result, const tc_query *query, uint32_t parts);

#endif
