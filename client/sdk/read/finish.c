/* finish: the work on a result that needs all of its answers. */
#include "client/sdk/read/pool.h"

static void link_column(tc_result_block *block, size_t column)
{
    tc_aggregate *cells = block->cells + column * block->bucket_count;
    const tc_aggregate *beside = block->beside + column * TC_SIDES;
    size_t last_with_data = beside[1].present || beside[1].unpublished ? block->bucket_count : 0;
    for (size_t bucket = 0; bucket < block->bucket_count; bucket++) {
        last_with_data = cells[bucket].present || cells[bucket].unpublished
                             ? TC_MAX(last_with_data, bucket)
                             : last_with_data;
    }
    /* Behind something unpublished the latest point is not known, so neither is the next value. */
    const tc_aggregate *before = beside->present ? beside : NULL;
    bool blind = beside->unpublished;
    for (size_t bucket = 0; bucket < block->bucket_count; bucket++) {
        tc_aggregate *cell = &cells[bucket];
        tc_aggregate_link(cell, (tc_range){block->borders[bucket], block->borders[bucket + 1]},
                          before, bucket < last_with_data);
        bool hidden = cell->unpublished;
        cell->unpublished |= blind && (cell->present || bucket < last_with_data);
        blind = hidden || (blind && !cell->present);
        before = cell->present ? cell : before;
    }
}

static tc_status refuse_unpublished(const tc_result_block *block)
{
    for (size_t row = 0; row < tc_result_block_rows(block); row++) {
        if (block->cells[row].unpublished) {
            return TC_FAIL(TC_ERR_INCOMPLETE,
                           "%s: the answer needs a bucket that is not yet published; end the range "
                           "earlier, or ask for each bucket to see which",
                           block->stream);
        }
    }
    return TC_OK;
}

static tc_status find_quantiles(tc_result_block *block, const tc_query *query)
{
    TC_TRY(TC_NEW(block->quantiles, tc_result_block_rows(block) * query->quantile_count));
    tc_quantile *to = block->quantiles;
    for (size_t row = 0; row < tc_result_block_rows(block); row++) {
        for (size_t i = 0; i < query->quantile_count; i++) {
            *to++ = block->values != NULL
                        ? tc_quantile_exact(&block->values[row], query->quantiles[i])
                        : tc_quantile_approximate(&block->cells[row],
                                                  block->bin_counts[row / block->bucket_count],
                                                  query->quantiles[i]);
        }
    }
    tc_result_block_drop_values(block);
    return TC_OK;
}

/* A bucket that is not filled is its own source. Nothing is filled across an unpublished one. */
static tc_status find_sources(tc_result_block *block, tc_fill fill)
{
    size_t count = block->bucket_count;
    TC_TRY(TC_NEW(block->sources, tc_result_block_rows(block)));
    for (size_t first_row = 0; first_row < tc_result_block_rows(block); first_row += count) {
        const tc_aggregate *cells = block->cells + first_row;
        for (uint32_t bucket = 0, end = 0; bucket < count; bucket = end) {
            for (end = bucket; end < count && cells[end].count == 0 && !cells[end].present &&
                               !cells[end].unpublished;) {
                end++;
            }
            bool fills = end > bucket && bucket > 0 && !cells[bucket - 1].unpublished &&
                         (fill == TC_FILL_PREVIOUS || (end < count && !cells[end].unpublished));
            end = TC_MAX(end, bucket + 1);
            for (uint32_t at = bucket; at < end; at++) {
                block->sources[first_row + at] =
                    fills ? (tc_fill_sources){bucket - 1, fill == TC_FILL_LINEAR ? end : bucket - 1}
                          : (tc_fill_sources){at, at};
            }
        }
    }
    return TC_OK;
}

tc_status tc_result_finish(tc_result *result, const tc_query *query, uint32_t parts)
{
    for (tc_result_block *block = result->blocks; block < result->blocks + result->block_count;
         block++) {

        for (size_t column = 0; (parts & (TC_PART_INTEGRAL | TC_PART_INCREASE)) != 0 &&
                                column < block->columns.keys.count;
             column++) {
            link_column(block, column);
        }
        if (!query->has_every) {
            TC_TRY(refuse_unpublished(block));
        }
    }
    if (query->combine) {
        TC_TRY(tc_result_pool_streams(result, query, parts));
    }
    result->quantile_count = query->quantile_count;
    result->profile = query->profile;

    for (tc_result_block *block = result->blocks; block < result->blocks + result->block_count;
         block++) {
        TC_TRY(query->profile != TC_PROFILE_NONE ? tc_result_pool_buckets(block, query, parts)
                                                 : TC_OK);
        for (size_t row = 0; (parts & TC_PART_REGRESSION) != 0 && row < tc_result_block_rows(block);
             row++) {
            block->cells[row].start_ns = block->borders[row % block->bucket_count];
        }
        if (query->quantile_count > 0) {
            TC_TRY(find_quantiles(block, query));
        }
        if (query->fill != TC_FILL_NONE && query->profile == TC_PROFILE_NONE) {
            TC_TRY(find_sources(block, query->fill));
        }
        block->first_row = result->row_count;
        result->row_count += tc_result_block_rows(block);
    }
    return TC_OK;
}
