#include "client/sdk/result.h"

#include "client/core/statistic.h"

void tc_result_block_free(tc_result_block *block)
{
    free(block->stream);
    tc_zone_free(block->zone);
    tc_map_free(&block->columns);
    free(block->borders);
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
    free(result);
}

void tc_result_seal(tc_result *result)
{
    result->row_count = 0;
    for (size_t i = 0; i < result->block_count; i++) {
        result->blocks[i].first_row = result->row_count;
        result->row_count += tc_result_block_rows(&result->blocks[i]);
    }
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
    return (location){block, row / block->bucket_count, row % block->bucket_count,
                      &block->cells[row]};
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
    return at.block->borders[at.bucket + 1];
}

static bool was_asked(const tc_result *result, tc_stat stat)
{
    return tc_stat_name(stat) != NULL && (result->stats >> stat & 1) != 0;
}

tc_value tc_result_value(const tc_result *result, size_t row, tc_stat stat)
{
    return was_asked(result, stat) ? tc_statistic_value(locate(result, row).cell, stat)
                                   : (tc_value){0};
}

double tc_result_double(const tc_result *result, size_t row, tc_stat stat)
{
    return tc_value_to_double(tc_result_value(result, row, stat));
}

size_t tc_result_text(const tc_result *result, size_t row, tc_stat stat, char text[TC_TEXT_BYTES])
{
    text[0] = '\0';
    return was_asked(result, stat) ? tc_statistic_text(locate(result, row).cell, stat, text) : 0;
}

uint64_t tc_result_left_out(const tc_result *result, size_t row)
{
    return locate(result, row).cell->left_out;
}
