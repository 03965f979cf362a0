/* finish: the work on a result that needs all of its answers. */
#include "base/number.h"
#include "base/zone.h"
#include "client/sdk/read/result.h"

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

static tc_status lay_out_combined(const tc_result *result, const tc_query *query,
                                  tc_result_block *all)
{
    const tc_result_block *first = &result->blocks[0];
    tc_map names = {0};
    tc_range hull = {0};
    tc_status status = TC_OK;
    for (const tc_result_block *block = first; block < first + result->block_count; block++) {
        TC_EACH (name, &block->columns.keys) {
            TC_THEN(status, tc_map_add(&names, *name, &(size_t){0}));
        }
        hull =
            tc_range_hull(hull, (tc_range){block->borders[0], block->borders[block->bucket_count]});
        if (query->has_every && (block->bucket_count != first->bucket_count ||
                                 memcmp(block->borders, first->borders,
                                        (first->bucket_count + 1) * sizeof(int64_t)) != 0)) {
            status = TC_FAIL_FOR(TC_CAUSE_ZONES_DIFFER, TC_ERR_INVALID,
                                 "the streams' buckets differ, since their zones do");
        }
    }
    all->zone = tc_zone_retain(first->zone);
    all->bucket_count = first->bucket_count;
    TC_THEN(status, tc_text_copy(tc_bytes_text("combined"), &all->stream));
    TC_THEN(status, tc_result_block_name(all, &names));
    tc_map_free(&names);
    TC_TRY(TC_THEN(status, TC_NEW(all->borders, all->bucket_count + 1)));
    memcpy(all->borders, first->borders, (all->bucket_count + 1) * sizeof(int64_t));
    if (!tc_range_is_empty(hull)) {
        all->borders[0] = hull.from;
        all->borders[all->bucket_count] = hull.to;
    }
    return tc_result_block_allocate(all, query);
}

static bool is_greater(tc_value a, tc_value b)
{
    return a.type != TC_TYPE_NONE && b.type != TC_TYPE_NONE && tc_number_compare(a, b) > 0;
}

/* Streams often share times. The greater value wins, so that their order does not matter. */
static void pool_cell(tc_aggregate *to, const tc_aggregate *from, uint32_t parts)
{
    tc_value first = to->first, last = to->last;
    bool ties_first = to->present && from->present && to->first_ns == from->first_ns;
    bool ties_last = to->present && from->present && to->last_ns == from->last_ns;
    tc_aggregate_pool(to, from, parts);
    if (ties_first) {
        to->first = is_greater(from->first, first) ? from->first : first;
    }
    if (ties_last) {
        to->last = is_greater(from->last, last) ? from->last : last;
    }
}

static tc_status pool_column(tc_result_block *all, const tc_result_block *block, size_t column,
                             uint32_t parts)
{
    size_t slot = tc_map_find(&all->columns, block->columns.keys.items[column]),
           count = all->bucket_count;
    const tc_aggregate *from = block->cells + column * count;
    tc_aggregate *to = all->cells + slot * count;
    uint32_t bin_count = block->bin_counts[column];
    if (bin_count > 0 && count > 0) {
        if (all->bin_counts[slot] > 0 && (all->bin_counts[slot] != bin_count ||
                                          !tc_bounds_equal(to->bins->bounds, from->bins->bounds))) {
            return TC_FAIL(TC_ERR_INVALID, "the streams' histograms of '%s' have different bins",
                           tc_map_text(&all->columns, slot));
        }
        tc_result_block_set_bins(all, slot, bin_count, from->bins->bounds);
        parts |= TC_HISTOGRAM_PARTS(bin_count);
    }
    for (size_t bucket = 0; bucket < count; bucket++) {
        pool_cell(&to[bucket], &from[bucket], parts | TC_PART_COUNT);
        if (all->values != NULL && block->values != NULL) {
            TC_EACH (value, &block->values[column * count + bucket]) {
                TC_TRY(TC_PUSH(&all->values[slot * count + bucket], *value));
            }
        }
    }
    return TC_OK;
}

static tc_status combine(tc_result *result, const tc_query *query, uint32_t parts)
{
    tc_result_block all = {0};
    tc_status status = lay_out_combined(result, query, &all);
    for (tc_result_block *block = result->blocks; block < result->blocks + result->block_count;
         block++) {
        for (size_t column = 0; column < block->columns.keys.count; column++) {
            TC_THEN(status, pool_column(&all, block, column, parts));
        }
        tc_result_block_free(block);
    }
    result->blocks[0] = all;
    result->block_count = 1;
    return status;
}

static tc_status find_quantiles(tc_result_block *block, const tc_query *query)
{
    TC_TRY(TC_NEW(block->quantiles, tc_result_block_rows(block) * query->quantile_count));
    tc_quantile *to = block->quantiles;
    for (size_t row = 0; row < tc_result_block_rows(block); row++) {
        for (size_t i = 0; i < query->quantile_count; i++) {
            *to++ = block->values != NULL
                        ? tc_quantile_exact(block->values[row].items, block->values[row].count,
                                            query->quantiles[i])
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
        TC_TRY(combine(result, query, parts));
    }
    result->quantile_count = query->quantile_count;

    for (tc_result_block *block = result->blocks; block < result->blocks + result->block_count;
         block++) {
        for (size_t row = 0; (parts & TC_PART_REGRESSION) != 0 && row < tc_result_block_rows(block);
             row++) {
            block->cells[row].start_ns = block->borders[row % block->bucket_count];
        }
        if (query->quantile_count > 0) {
            TC_TRY(find_quantiles(block, query));
        }
        if (query->fill != TC_FILL_NONE) {
            TC_TRY(find_sources(block, query->fill));
        }
        block->first_row = result->row_count;
        result->row_count += tc_result_block_rows(block);
    }
    return TC_OK;
}
