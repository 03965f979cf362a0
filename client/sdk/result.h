/* result: a query's aggregates, as a block for each stream. */
#ifndef TC_CLIENT_SDK_RESULT_H
#define TC_CLIENT_SDK_RESULT_H

#include "base/map.h"
#include "client/core/aggregate.h"

#define TC_MAX_RESULT_ROWS ((size_t)1 << 22)

typedef struct {
    char *stream;
    tc_zone *zone;
    tc_map columns;   /* in order of name */
    int64_t *borders; /* one more than there are buckets */
    size_t bucket_count;
    tc_aggregate *cells; /* column by column */
    size_t first_row;
} tc_result_block;

struct tc_result {
    uint64_t stats; /* a bit for each that was asked for */
    tc_result_block *blocks;
    size_t block_count, row_count;
};

static inline size_t tc_result_block_rows(const tc_result_block *block)
{
    return block->columns.keys.count * block->bucket_count;
}

/* Leaves it zeroed. */
void tc_result_block_free(tc_result_block *block);

/* Numbers the rows, once the blocks are filled. */
void tc_result_seal(tc_result *result);

#endif
