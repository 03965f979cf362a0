#include "client/import/staging.h"

#include "base/file.h"

#include <unistd.h>

enum {
    CACHE_BYTES = 512 * 1024,
    MERGE_BYTES = 16 << 20,
    MIN_READ_BYTES = 4096,
    MAX_READ_BYTES = 256 * 1024
};

/* A sorted part of the file, and the reader's place in it. */
typedef struct {
    uint64_t start, end, next;
    tc_buf buffer;
    size_t at;
    tc_buf head; /* of the block being read, which may be longer than the buffer */
    size_t rows_left;
    tc_row_place place; /* of the row at `at` */
} stretch;

struct tc_staging {
    size_t batch_bytes;
    tc_row_batch batch, spare;

    int fd;
    uint64_t file_bytes;
    tc_row_place last_written;
    TC_VEC(stretch) stretches;

    TC_VEC(stretch *) heap;
    bool first_has_moved; /* so the heap is out of date */
    size_t next_block;    /* when all rows are in memory */
};

tc_status tc_staging_new(size_t batch_bytes, tc_staging **staging)
{
    TC_TRY(TC_NEW(*staging, 1));
    (*staging)->batch_bytes = batch_bytes;
    (*staging)->fd = -1;
    return TC_OK;
}

void tc_staging_free(tc_staging *staging)
{
    if (staging == NULL) {
        return;
    }
    if (staging->fd >= 0) {
        close(staging->fd);
    }
    TC_EACH (each, &staging->stretches) {
        tc_buf_free(&each->buffer);
        tc_buf_free(&each->head);
    }
    TC_VEC_FREE(&staging->stretches);
    TC_VEC_FREE(&staging->heap);
    tc_row_batch_free(&staging->batch);
    tc_row_batch_free(&staging->spare);
    free(staging);
}

static tc_status spill(tc_staging *staging)
{
    tc_row_batch *batch = &staging->batch;
    if (staging->fd < 0) {
        TC_TRY(tc_temporary_file(&staging->fd));
    }
    TC_TRY(tc_row_batch_sort(batch, &staging->spare));
    if (!tc_file_write_all(staging->fd, tc_buf_view(&batch->blocks))) {
        return tc_temporary_file_error();
    }
    /* Input that is in order makes a single stretch, which needs no merging. */
    if (staging->stretches.count == 0 || tc_row_comes_before(batch->first, staging->last_written)) {
        TC_TRY(TC_PUSH(&staging->stretches, (stretch){.start = staging->file_bytes}));
    }
    staging->file_bytes += batch->blocks.len;
    staging->stretches.items[staging->stretches.count - 1].end = staging->file_bytes;
    staging->last_written = batch->last;
    tc_row_batch_clear(batch);
    return TC_OK;
}

/* Rows that carry on where the file ends gain nothing by waiting, so they go while still cached. */
static bool can_spill_early(const tc_staging *staging)
{
    return staging->batch.blocks.len >= CACHE_BYTES && !staging->batch.unsorted &&
           staging->stretches.count > 0 &&
           !tc_row_comes_before(staging->batch.first, staging->last_written);
}

tc_status tc_staging_add(tc_staging *staging, const tc_batched_row *row, const tc_row_cell *cells)
{
    size_t most_bytes =
        tc_row_block_head_bytes(row->cell_count) + tc_row_block_row_bytes(row->cell_count);
    if (can_spill_early(staging) ||
        (staging->batch.rows > 0 &&
         staging->batch.blocks.len + most_bytes > staging->batch_bytes)) {
        TC_TRY(spill(staging));
    }
    return tc_row_batch_add(&staging->batch, row, cells);
}

/* Makes sure that the buffer holds `len` bytes from the reader's place. */
static tc_status fill(tc_staging *staging, stretch *from, size_t len)
{
    tc_buf *buffer = &from->buffer;
    if (buffer->len - from->at >= len) {
        return TC_OK;
    }
    buffer->len -= from->at;
    if (buffer->len > 0) {
        memmove(buffer->data, buffer->data + from->at, buffer->len);
    }
    from->at = 0;
    size_t share = TC_MAX(TC_MIN(MERGE_BYTES / staging->stretches.count, (size_t)MAX_READ_BYTES),
                          (size_t)MIN_READ_BYTES);
    size_t wanted = TC_MIN(TC_MAX(share, len) - buffer->len, from->end - from->next);
    uint8_t *to = tc_buf_extend(buffer, wanted);
    TC_TRY(tc_buf_status(buffer));
    if (pread(staging->fd, to, wanted, (off_t)from->next) != (ssize_t)wanted || buffer->len < len) {
        return tc_temporary_file_error();
    }
    from->next += wanted;
    return TC_OK;
}

static tc_status load_head(tc_staging *staging, stretch *from)
{
    tc_row_block_head head;
    TC_TRY(fill(staging, from, sizeof head));
    memcpy(&head, from->buffer.data + from->at, sizeof head);
    size_t len = tc_row_block_head_bytes(head.cell_count);
    TC_TRY(fill(staging, from, len));
    from->head.len = 0;
    tc_buf_put(&from->head, tc_bytes_at(from->buffer.data + from->at, len));
    from->at += len;
    from->rows_left = head.row_count;
    return tc_buf_status(&from->head);
}

static tc_status load_row(tc_staging *staging, stretch *from)
{
    if (from->rows_left == 0) {
        TC_TRY(load_head(staging, from));
    }
    const tc_row_block_head *head = (const tc_row_block_head *)from->head.data;
    TC_TRY(fill(staging, from, tc_row_block_row_bytes(head->cell_count)));
    const tc_packed_row *row = (const tc_packed_row *)(from->buffer.data + from->at);
    from->place = (tc_row_place){row->time_ns, head->stream};
    return TC_OK;
}

/* Whether a row of `a` at `place` comes before the next of `b`. */
static inline bool goes_first(const stretch *a, tc_row_place place, const stretch *b)
{
    return a < b ? !tc_row_comes_before(b->place, place) : tc_row_comes_before(place, b->place);
}

/* The child in the heap whose row comes first, or an index past the heap's end. */
static size_t first_child(const tc_staging *staging, size_t at)
{
    stretch *const *heap = staging->heap.items;
    size_t child = 2 * at + 1;
    return child + (child + 1 < staging->heap.count &&
                    goes_first(heap[child + 1], heap[child + 1]->place, heap[child]));
}

static void sift_down(tc_staging *staging, size_t at)
{
    stretch **heap = staging->heap.items;
    for (size_t child; (child = first_child(staging, at)) < staging->heap.count &&
                       goes_first(heap[child], heap[child]->place, heap[at]);
         at = child) {
        stretch *held = heap[at];
        heap[at] = heap[child];
        heap[child] = held;
    }
}

tc_status tc_staging_rewind(tc_staging *staging)
{
    staging->next_block = staging->heap.count = 0;
    staging->first_has_moved = false;
    if (staging->fd < 0) {
        return tc_row_batch_sort(&staging->batch, &staging->spare);
    }
    if (staging->batch.rows > 0) {
        TC_TRY(spill(staging));
    }
    tc_row_batch_free(&staging->batch);
    tc_row_batch_free(&staging->spare);
    TC_EACH (each, &staging->stretches) {
        each->next = each->start;
        each->at = each->buffer.len = each->rows_left = 0;
        TC_TRY(load_row(staging, each));
        TC_TRY(TC_PUSH(&staging->heap, each));
    }
    for (size_t at = staging->heap.count; at-- > 0;) {
        sift_down(staging, at);
    }
    return TC_OK;
}

/* Put off until the next call, because it overwrites the rows that were handed out. */
static tc_status restore_heap(tc_staging *staging)
{
    stretch *first = staging->heap.items[0];
    if (first->at == first->buffer.len && first->next == first->end) {
        staging->heap.items[0] = staging->heap.items[--staging->heap.count];
    } else {
        TC_TRY(load_row(staging, first));
    }
    sift_down(staging, 0);
    staging->first_has_moved = false;
    return TC_OK;
}

/* Takes the first stretch's buffered rows, up to where another stretch has its turn. */
static tc_row_block take_rows(tc_staging *staging)
{
    stretch *first = staging->heap.items[0];
    tc_row_block block = {(const tc_row_block_head *)first->head.data,
                          first->buffer.data + first->at, 1};
    size_t row_bytes = tc_row_block_row_bytes(block.head->cell_count),
           rival = first_child(staging, 0);
    size_t ready = TC_MIN(first->rows_left, (first->buffer.len - first->at) / row_bytes);
    block.count = rival < staging->heap.count ? 1 : ready;
    while (block.count < ready &&
           goes_first(
               first,
               (tc_row_place){tc_row_block_at(&block, block.count)->time_ns, block.head->stream},
               staging->heap.items[rival])) {
        block.count++;
    }
    first->at += block.count * row_bytes;
    first->rows_left -= block.count;
    staging->first_has_moved = true;
    return block;
}

tc_status tc_staging_next(tc_staging *staging, tc_row_block *block)
{
    if (staging->next_block < staging->batch.blocks.len) {
        const uint8_t *at = staging->batch.blocks.data + staging->next_block;
        const tc_row_block_head *head = (const tc_row_block_head *)at;
        *block =
            (tc_row_block){head, at + tc_row_block_head_bytes(head->cell_count), head->row_count};
        staging->next_block += tc_row_block_bytes(head);
        return TC_OK;
    }
    if (staging->first_has_moved) {
        TC_TRY(restore_heap(staging));
    }
    *block = staging->heap.count > 0 ? take_rows(staging) : (tc_row_block){0};
    return TC_OK;
}
