/* run: rows of one stream that are in order of time and have the same columns and types, which are
 * then stored once for all. Runs never leave the process, so they are in its byte order.
 *
 *   run = tc_run_head, a tag for each cell (u32), padding to 8 bytes, rows
 *   tag = column << 2 | type
 *   row = tc_run_row, the 64 bits of each cell */
#ifndef TC_CLIENT_IMPORT_RUN_H
#define TC_CLIENT_IMPORT_RUN_H

#include "base/number.h"
#include "client/formats/rows.h"

enum {
    TC_RUN_TYPE_BITS = 2
};

typedef struct {
    uint32_t stream, cell_count, row_count;
    uint32_t tags[];
} tc_run_head;

typedef struct {
    int64_t time_ns;
    uint32_t line, text_hash;
    int64_t cells[];
} tc_run_row;

/* Some of a run's rows. */
typedef struct {
    const tc_run_head *head;
    const uint8_t *rows;
    size_t count;
} tc_run;

static inline size_t tc_run_head_bytes(size_t cell_count)
{
    return (sizeof(tc_run_head) + cell_count * sizeof(uint32_t) + 7) / 8 * 8;
}

static inline size_t tc_run_row_bytes(size_t cell_count)
{
    return sizeof(tc_run_row) + cell_count * sizeof(int64_t);
}

static inline size_t tc_run_bytes(const tc_run_head *head)
{
    return tc_run_head_bytes(head->cell_count) +
           head->row_count * tc_run_row_bytes(head->cell_count);
}

static inline uint32_t tc_run_tag(const tc_row_cell *cell)
{
    return cell->column << TC_RUN_TYPE_BITS | (uint32_t)cell->value.type;
}

static inline uint32_t tc_run_column(const tc_run *run, size_t cell)
{
    return run->head->tags[cell] >> TC_RUN_TYPE_BITS;
}

static inline const tc_run_row *tc_run_at(const tc_run *run, size_t row)
{
    return (const tc_run_row *)(run->rows + row * tc_run_row_bytes(run->head->cell_count));
}

static inline tc_value tc_run_value(const tc_run *run, size_t row, size_t cell)
{
    return tc_value_from_bits((tc_type)(run->head->tags[cell] & ((1U << TC_RUN_TYPE_BITS) - 1)),
                              tc_run_at(run, row)->cells[cell]);
}

static inline tc_run tc_run_slice(const tc_run *run, size_t first, size_t count)
{
    return (tc_run){run->head, (const uint8_t *)tc_run_at(run, first), count};
}

#endif
