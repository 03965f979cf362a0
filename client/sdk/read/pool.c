#include "client/sdk/read/pool.h"

#include "base/civil.h"
#include "base/clock.h"
#include "base/name.h"
#include "base/number.h"
#include "base/zone.h"

static tc_status lay_out_combined(const tc_result_block *first, size_t count, const tc_query *query,
                                  tc_result_block *all)
{
    tc_map names = {0};
    tc_range hull = {0};
    tc_status status = TC_OK;
    for (const tc_result_block *block = first; block < first + count; block++) {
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
    TC_THEN(status, tc_text_copy(tc_bytes_text(first->stream), &all->stream));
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

/* `places` has the bucket that each goes to; NULL for the same. */
static tc_status pool_column(tc_result_block *all, const tc_result_block *block, size_t column,
                             const uint8_t *places, uint32_t parts)
{
    size_t slot = tc_map_find(&all->columns, block->columns.keys.items[column]),
           count = block->bucket_count;
    const tc_aggregate *from = block->cells + column * count;
    tc_aggregate *to = all->cells + slot * all->bucket_count;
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
        size_t place = places != NULL ? places[bucket] : bucket;
        pool_cell(&to[place], &from[bucket], parts | TC_PART_COUNT);
        if (all->values != NULL && block->values != NULL) {
            TC_TRY(tc_value_set_take(&all->values[slot * all->bucket_count + place],
                                     &block->values[column * count + bucket]));
        }
    }
    return TC_OK;
}

/* Gives a block the name of its pool. */
static tc_status rename_block(tc_result_block *block, const char *group_by)
{
    tc_bytes name = tc_bytes_text(group_by != NULL ? group_by : "combined");
    for (const char *at = tc_name_find(block->stream, ","); group_by != NULL && *at != '\0';) {
        const char *label = at + 1;
        at = tc_name_find(label, ",");
        name = strncmp(label, group_by, strlen(group_by)) == 0
                   ? tc_bytes_at(label, (size_t)(at - label))
                   : name;
    }
    char *copy;
    TC_TRY(tc_text_copy(name, &copy));
    free(block->stream);
    block->stream = copy;
    return TC_OK;
}

static int by_name(const void *left, const void *right)
{
    const tc_result_block *a = left, *b = right;
    int order = strcmp(a->stream, b->stream);
    return order != 0 ? order : TC_COMPARE(a->first_row, b->first_row);
}

tc_status tc_result_pool_streams(tc_result *result, const tc_query *query, uint32_t parts)
{
    tc_result_block *blocks = result->blocks;
    for (size_t i = 0; i < result->block_count; i++) {
        blocks[i].first_row = i;
        TC_TRY(rename_block(&blocks[i], query->group_by));
    }
    qsort(blocks, result->block_count, sizeof *blocks, by_name);
    size_t pools = 0;
    for (size_t first = 0, end = 0; first < result->block_count; first = end) {
        while (end < result->block_count && strcmp(blocks[end].stream, blocks[first].stream) == 0) {
            end++;
        }
        tc_result_block all = {0};
        tc_status status = lay_out_combined(blocks + first, end - first, query, &all);
        for (tc_result_block *block = blocks + first; block < blocks + end; block++) {
            for (size_t column = 0; column < block->columns.keys.count; column++) {
                TC_THEN(status, pool_column(&all, block, column, NULL, parts));
            }
            tc_result_block_free(block);
        }
        blocks[pools++] = all;
        TC_TRY(status);
    }
    result->block_count = pools;
    return TC_OK;
}

/* From 0. 1970 began on a Thursday. */
static uint8_t part_at(tc_profile profile, const tc_zone *zone, int64_t time_ns)
{
    int64_t time_s = tc_floor_div(time_ns, TC_NS_PER_S),
            hours = tc_floor_div(time_s + tc_zone_offset(zone, time_s), 3600),
            days = tc_floor_div(hours, 24);
    return (uint8_t)(profile == TC_PROFILE_HOUR      ? tc_floor_mod(hours, 24)
                     : profile == TC_PROFILE_WEEKDAY ? tc_floor_mod(days + 3, 7)
                                                     : tc_civil_date(days).month - 1);
}

static tc_status lay_out_profile(const tc_result_block *block, const tc_query *query,
                                 tc_result_block *pooled)
{
    pooled->zone = tc_zone_retain(block->zone);
    pooled->bucket_count = query->profile == TC_PROFILE_HOUR      ? 24
                           : query->profile == TC_PROFILE_WEEKDAY ? 7
                                                                  : 12;
    TC_TRY(tc_text_copy(tc_bytes_text(block->stream), &pooled->stream));
    TC_TRY(tc_result_block_name(pooled, &block->columns));
    TC_TRY(TC_NEW(pooled->borders, pooled->bucket_count + 1));
    for (size_t i = 0; i <= pooled->bucket_count; i++) {
        pooled->borders[i] = block->borders[i < pooled->bucket_count ? 0 : block->bucket_count];
    }
    return tc_result_block_allocate(pooled, query);
}

tc_status tc_result_pool_buckets(tc_result_block *block, const tc_query *query, uint32_t parts)
{
    tc_result_block pooled = {0};
    uint8_t *places;
    TC_TRY(TC_NEW(places, block->bucket_count));
    for (size_t bucket = 0; bucket < block->bucket_count; bucket++) {
        places[bucket] = part_at(query->profile, block->zone, block->borders[bucket]);
    }
    tc_status status = lay_out_profile(block, query, &pooled);
    for (size_t column = 0; column < block->columns.keys.count; column++) {
        TC_THEN(status, pool_column(&pooled, block, column, places, parts));
    }
    free(places);
    tc_result_block_free(block);
    *block = pooled;
    return status;
}
