#include "client/sdk/read/result.h"

#include "client/core/values/statistic.h"

static int compare_names(const void *a, const void *b)
{
    return strcmp((const char *)((const tc_bytes *)a)->data,
                  (const char *)((const tc_bytes *)b)->data);
}

tc_status tc_result_block_name(tc_result_block *block, const tc_map *names)
{
    TC_VEC(tc_bytes) sorted = {0};
    tc_status status = TC_OK;
    TC_EACH (name, &names->keys) {
        TC_THEN(status, TC_PUSH(&sorted, *name));
    }
    TC_SORT(&sorted, compare_names);
    TC_EACH (name, &sorted) {
        TC_THEN(status, tc_map_add(&block->columns, *name, &(size_t){0}));
    }
    TC_VEC_FREE(&sorted);
    return status;
}

tc_status tc_result_block_allocate(tc_result_block *block, const tc_query *query)
{
    size_t columns = block->columns.keys.count, rows = tc_result_block_rows(block);
    TC_TRY(TC_NEW(block->beside, columns * TC_SIDES));
    TC_TRY(TC_NEW(block->bin_counts, columns));
    if (tc_query_needs_values(query)) {
        TC_TRY(TC_NEW(block->values, rows));
    }
    return tc_aggregates_new(rows, tc_query_needs_bins(query) ? TC_PART_HISTOGRAM : 0,
                             (tc_bounds){0}, &block->cells);
}

void tc_result_block_set_bins(tc_result_block *block, size_t column, uint32_t bin_count,
                              tc_bounds bounds)
{
    block->bin_counts[column] = bin_count;
    for (size_t bucket = 0; bucket < block->bucket_count; bucket++) {
        block->cells[column * block->bucket_count + bucket].bins->bounds = bounds;
    }
}

void tc_result_block_drop_values(tc_result_block *block)
{
    for (size_t row = 0; block->values != NULL && row < tc_result_block_rows(block); row++) {
        tc_value_set_free(&block->values[row]);
    }
    free(block->values);
    block->values = NULL;
}

void tc_result_block_free(tc_result_block *block)
{
    tc_result_block_drop_values(block);
    free(block->stream);
    tc_zone_free(block->zone);
    tc_map_free(&block->columns);
    free(block->borders);
    free(block->beside);
    free(block->bin_counts);
    free(block->quantiles);
    free(block->sources);
    free(block->cells);
    *block = (tc_result_block){0};
}

void tc_result_free(tc_result *result)
{
    if (result == NULL) {
        return;
    }
    for (size_t i = 0; i < result->block_count; i++) {
        tc_result_block_free(&result->blocks[i]);
    }
    free(result->blocks);
    free(result->contributed_ns);
    tc_map_free(&result->omissions);
    free(result);
}

size_t tc_result_omission_count(const tc_result *result)
{
    return result->omissions.keys.count;
}

const char *tc_result_omission(const tc_result *result, size_t index)
{
    return index < result->omissions.keys.count ? tc_map_text(&result->omissions, index) : "";
}

size_t tc_result_row_count(const tc_result *result)
{
    return result->row_count;
}

typedef struct {
    const tc_result_block *block;
    size_t column, bucket;
    const tc_aggregate *cell;
} location;

static location locate(const tc_result *result, size_t row)
{
    TC_ASSERT(row < result->row_count);
    size_t low = 0;
    for (size_t high = result->block_count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (result->blocks[middle].first_row <= row) {
            low = middle;
        } else {
            high = middle;
        }
    }
    const tc_result_block *block = &result->blocks[low];
    row -= block->first_row;
    size_t column = row < block->bucket_count ? 0 : row / block->bucket_count;
    return (location){block, column, row - column * block->bucket_count, &block->cells[row]};
}

size_t tc_result_series_length(const tc_result *result, size_t row)
{
    location at = locate(result, row);
    return at.block->bucket_count - at.bucket;
}

const char *tc_result_stream(const tc_result *result, size_t row)
{
    return locate(result, row).block->stream;
}

const char *tc_result_column(const tc_result *result, size_t row)
{
    location at = locate(result, row);
    return tc_map_text(&at.block->columns, at.column);
}

const tc_zone *tc_result_zone(const tc_result *result, size_t row)
{
    return locate(result, row).block->zone;
}

int64_t tc_result_start(const tc_result *result, size_t row)
{
    location at = locate(result, row);
    return at.block->borders[at.bucket];
}

int64_t tc_result_end(const tc_result *result, size_t row)
{
    location at = locate(result, row);
    return at.block
        ->borders[result->profile != TC_PROFILE_NONE ? at.block->bucket_count : at.bucket + 1];
}

int tc_result_profile_part(const tc_result *result, size_t row)
{
    return result->profile == TC_PROFILE_NONE
               ? -1
               : (int)locate(result, row).bucket + (result->profile != TC_PROFILE_HOUR);
}

bool tc_result_has_stat(const tc_result *result, tc_stat stat)
{
    return tc_stat_name(stat) != NULL && (result->stats >> stat & 1) != 0;
}

/* Where a row's values come from: two cells, and the weight of the second. */
typedef struct {
    const tc_aggregate *cells[2];
    double weight;
} blend;

static blend blend_of(location at)
{
    if (at.block->sources == NULL) {
        return (blend){{at.cell, at.cell}, 0};
    }
    const int64_t *borders = at.block->borders;
    const tc_aggregate *column = at.cell - at.bucket;
    tc_fill_sources from = at.block->sources[at.cell - at.block->cells];
    double whole = (double)((uint64_t)borders[from.after] - (uint64_t)borders[from.before]);
    double part = (double)((uint64_t)borders[at.bucket] - (uint64_t)borders[from.before]);
    return (blend){{column + from.before, column + from.after}, whole > 0 ? part / whole : 0};
}

static double mix(double from, double to, double weight)
{
    return from + (to - from) * weight;
}

/* A statistic that a bucket has of its own, such as its count, is never filled. */
static blend stat_blend(location at, tc_stat stat)
{
    bool own = at.block->sources == NULL || tc_statistic_value(at.cell, stat).type != TC_TYPE_NONE;
    return own ? (blend){{at.cell, at.cell}, 0} : blend_of(at);
}

tc_value tc_result_value(const tc_result *result, size_t row, tc_stat stat)
{
    if (!tc_result_has_stat(result, stat)) {
        return (tc_value){0};
    }
    location at = locate(result, row);
    if (at.cell->unpublished) {
        return (tc_value){0};
    }
    blend of = stat_blend(at, stat);
    tc_value value = tc_statistic_value(of.cells[0], stat);
    if (of.cells[0] == of.cells[1]) {
        return value;
    }
    double mixed = mix(tc_value_to_double(value),
                       tc_value_to_double(tc_statistic_value(of.cells[1], stat)), of.weight);
    return isnan(mixed) ? (tc_value){0} : tc_value_double(mixed);
}

int64_t tc_result_time(const tc_result *result, size_t row, tc_stat stat)
{
    const tc_aggregate *cell = locate(result, row).cell;
    if ((stat != TC_STAT_FIRST && stat != TC_STAT_LAST) || !tc_result_has_stat(result, stat) ||
        cell->unpublished || tc_statistic_value(cell, stat).type == TC_TYPE_NONE) {
        return TC_TIME_MAX;
    }
    return stat == TC_STAT_FIRST ? cell->first_ns : cell->last_ns;
}

double tc_result_double(const tc_result *result, size_t row, tc_stat stat)
{
    return tc_value_to_double(tc_result_value(result, row, stat));
}

size_t tc_result_text(const tc_result *result, size_t row, tc_stat stat, char text[TC_TEXT_BYTES])
{
    location at = locate(result, row);
    blend of = stat_blend(at, stat);
    bool exact =
        tc_result_has_stat(result, stat) && !at.cell->unpublished && of.cells[0] == of.cells[1];
    return exact ? tc_statistic_text(of.cells[0], stat, text)
                 : tc_value_format_plain(tc_result_value(result, row, stat), text);
}

double tc_result_quantile(const tc_result *result, size_t row, size_t index, double *low,
                          double *high)
{
    location at = locate(result, row);
    tc_quantile found = {NAN, NAN, NAN};
    if (index < result->quantile_count && !at.cell->unpublished) {
        blend of = blend_of(at);
        tc_quantile a =
            at.block->quantiles[(size_t)(of.cells[0] - at.block->cells) * result->quantile_count +
                                index];
        tc_quantile b =
            at.block->quantiles[(size_t)(of.cells[1] - at.block->cells) * result->quantile_count +
                                index];
        found = (tc_quantile){mix(a.value, b.value, of.weight), mix(a.low, b.low, of.weight),
                              mix(a.high, b.high, of.weight)};
    }
    if (low != NULL) {
        *low = found.low;
    }
    if (high != NULL) {
        *high = found.high;
    }
    return found.value;
}

size_t tc_result_bin_count(const tc_result *result, size_t row)
{
    location at = locate(result, row);
    return at.block->bin_counts[at.column] > 0 ? at.block->bin_counts[at.column] + 2 : 0;
}

uint64_t tc_result_bin(const tc_result *result, size_t row, size_t bin, double *low, double *high)
{
    location at = locate(result, row);
    TC_ASSERT(bin < tc_result_bin_count(result, row));
    double *edges[] = {low, high};
    for (uint32_t i = 0; i < 2; i++) {
        if (edges[i] != NULL) {
            *edges[i] = tc_bins_edge(at.cell->bins->bounds, at.block->bin_counts[at.column],
                                     (uint32_t)bin + i);
        }
    }
    return at.cell->bins->counts[bin];
}

bool tc_result_is_unpublished(const tc_result *result, size_t row)
{
    return locate(result, row).cell->unpublished;
}

bool tc_result_lacks_increase(const tc_result *result, size_t row)
{
    return locate(result, row).cell->lacks_increase;
}

int64_t tc_result_undone_reset(const tc_result *result, size_t row)
{
    const tc_aggregate *cell = locate(result, row).cell;
    return cell->has_undone_reset ? cell->undone_ns : TC_TIME_MAX;
}

uint64_t tc_result_left_out(const tc_result *result, size_t row)
{
    return locate(result, row).cell->left_out;
}
