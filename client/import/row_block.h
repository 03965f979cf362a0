/* row_block: rows of one stream that are in order of time and have the same columns and types,
 * which are then stored once for all. Blocks never leave the process, so they are in its byte
 * order.
 *
 *   block = tc_row_block_head, a tag for each cell (u32), padding to 8 bytes, rows
 *   tag = column << 3 | is boolean << 2 | type
 *   row = tc_packed_row, the 64 bits of each cell; for a text, its number in the import's list */
#ifndef TC_CLIENT_IMPORT_ROW_BLOCK_H
#define TC_CLIENT_IMPORT_ROW_BLOCK_H

#include "base/number.h"
#include "client/formats/rows.h"

enum {
    TC_ROW_BLOCK_BOOLEAN = 4,
    TC_ROW_BLOCK_TYPE_BITS = 3
};

typedef struct {
    uint32_t stream, cell_count, row_count;
    uint32_t tags[];
} tc_row_block_head;

typedef struct {
    int64_t time_ns;
    uint32_t line, text_hash;
    int64_t cells[];
} tc_packed_row;

/* Some of a block's rows. */
typedef struct {
    const tc_row_block_head *head;
    const uint8_t *rows;
    size_t count;
} tc_row_block;

static inline size_t tc_row_block_head_bytes(size_t cell_count)
{
    return (sizeof(tc_row_block_head) + cell_count * sizeof(uint32_t) + 7) / 8 * 8;
}

static inline size_t tc_row_block_row_bytes(size_t cell_count)
{
    return sizeof(tc_packed_row) + cell_count * sizeof(int64_t);
}

static inline size_t tc_row_block_bytes(const tc_row_block_head *head)
{
    return tc_row_block_head_bytes(head->cell_count) +
           head->row_count * tc_row_block_row_bytes(head->cell_count);
}

static inline uint32_t tc_row_block_tag(const tc_row_cell *cell)
{
    return cell->column << TC_ROW_BLOCK_TYPE_BITS | (cell->is_boolean ? TC_ROW_BLOCK_BOOLEAN : 0) |
           (uint32_t)cell->value.type;
}

static inline uint32_t tc_row_block_column(const tc_row_block *block, size_t cell)
{
    return block->head->tags[cell] >> TC_ROW_BLOCK_TYPE_BITS;
}

static inline const tc_packed_row *tc_row_block_at(const tc_row_block *block, size_t row)
{
    return (const tc_packed_row *)(block->rows +
                                   row * tc_row_block_row_bytes(block->head->cell_count));
}

static inline tc_value tc_row_block_value(const tc_row_block *block, size_t row, size_t cell)
{
    return tc_value_from_bits((tc_type)(block->head->tags[cell] & (TC_ROW_BLOCK_BOOLEAN - 1)),
                              tc_row_block_at(block, row)->cells[cell]);
}

static inline tc_row_block tc_row_block_slice(const tc_row_block *block, size_t first, size_t count)
{
    return (tc_row_block){block->head, (const uint8_t *)tc_row_block_at(block, first), count};
}

#endif
