/* batch: gathers rows in memory as blocks, and sorts them by stream, then time, then arrival. */
#ifndef TC_CLIENT_IMPORT_BATCH_H
#define TC_CLIENT_IMPORT_BATCH_H

#include "client/import/row_block.h"

/* What rows are sorted by. */
typedef struct {
    int64_t time_ns;
    uint32_t stream;
} tc_row_place;

typedef struct {
    tc_row_place place;
    uint32_t cell_count, line, text_hash;
} tc_batched_row;

/* Zeroed, it is empty. Its user keeps it below 4 GiB. */
typedef struct {
    tc_buf blocks;
    size_t last_block, rows;
    tc_row_place first, last;
    uint32_t highest_stream;
    bool unsorted;
} tc_row_batch;

static inline bool tc_row_comes_before(tc_row_place a, tc_row_place b)
{
    return a.stream != b.stream ? a.stream < b.stream : a.time_ns < b.time_ns;
}

TC_MUST_CHECK tc_status tc_row_batch_add(tc_row_batch *batch, const tc_batched_row *row,
                                         const tc_row_cell *cells);

/* `spare` is an empty batch, whose memory is exchanged with this one's. */
TC_MUST_CHECK tc_status tc_row_batch_sort(tc_row_batch *batch, tc_row_batch *spare);

/* Empties it, and keeps its memory. */
void tc_row_batch_clear(tc_row_batch *batch);
void tc_row_batch_free(tc_row_batch *batch);

#endif
