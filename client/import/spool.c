#include "client/import/spool.h"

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
    tc_buf head; /* of the run being read, which may be longer than the buffer */
    size_t rows_left;
    tc_row_place place; /* of the row at `at` */
} stretch;

struct tc_spool {
    size_t batch_bytes;
    tc_row_batch batch, spare;

    int fd;
    uint64_t file_bytes;
    tc_row_place last_written;
    TC_VEC(stretch) stretches;

    TC_VEC(stretch *) heap;
    bool first_has_moved; /* so the heap is out of date */
    size_t next_run;      /* when all rows are in memory */
};

tc_status tc_spool_new(size_t batch_bytes, tc_spool **spool)
{
    TC_TRY(TC_NEW(*spool, 1));
    (*spool)->batch_bytes = batch_bytes;
    (*spool)->fd = -1;
    return TC_OK;
}

void tc_spool_free(tc_spool *spool)
{
    if (spool == NULL) {
        return;
    }
    if (spool->fd >= 0) {
        close(spool->fd);
    }
    TC_EACH (each, &spool->stretches) {
        tc_buf_free(&each->buffer);
        tc_buf_free(&each->head);
    }
    TC_VEC_FREE(&spool->stretches);
    TC_VEC_FREE(&spool->heap);
    tc_row_batch_free(&spool->batch);
    tc_row_batch_free(&spool->spare);
    free(spool);
}

static tc_status spill(tc_spool *spool)
{
    tc_row_batch *batch = &spool->batch;
    TC_TRY(spool->fd < 0 ? tc_temporary_file(&spool->fd) : TC_OK);
    TC_TRY(tc_row_batch_sort(batch, &spool->spare));
    if (!tc_file_write_all(spool->fd, tc_buf_view(&batch->runs))) {
        return tc_temporary_file_error();
    }
    /* Input that is in order makes a single stretch, which needs no merging. */
    if (spool->stretches.count == 0 || tc_row_comes_before(batch->first, spool->last_written)) {
        TC_TRY(TC_PUSH(&spool->stretches, (stretch){.start = spool->file_bytes}));
    }
    spool->file_bytes += batch->runs.len;
    spool->stretches.items[spool->stretches.count - 1].end = spool->file_bytes;
    spool->last_written = batch->last;
    tc_row_batch_clear(batch);
    return TC_OK;
}

/* Rows that carry on where the file ends gain nothing by waiting, so they go while still cached. */
static bool can_spill_early(const tc_spool *spool)
{
    return spool->batch.runs.len >= CACHE_BYTES && !spool->batch.unsorted &&
           spool->stretches.count > 0 &&
           !tc_row_comes_before(spool->batch.first, spool->last_written);
}

tc_status tc_spool_add(tc_spool *spool, const tc_batched_row *row, const tc_row_cell *cells)
{
    size_t most_bytes = tc_run_head_bytes(row->cell_count) + tc_run_row_bytes(row->cell_count);
    if (can_spill_early(spool) ||
        (spool->batch.rows > 0 && spool->batch.runs.len + most_bytes > spool->batch_bytes)) {
        TC_TRY(spill(spool));
    }
    return tc_row_batch_add(&spool->batch, row, cells);
}

/* Makes sure that the buffer holds `len` bytes from the reader's place. */
static tc_status fill(tc_spool *spool, stretch *from, size_t len)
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
    size_t share = TC_MAX(TC_MIN(MERGE_BYTES / spool->stretches.count, (size_t)MAX_READ_BYTES),
                          (size_t)MIN_READ_BYTES);
    size_t wanted = TC_MIN(TC_MAX(share, len) - buffer->len, from->end - from->next);
    uint8_t *to = tc_buf_extend(buffer, wanted);
    TC_TRY(tc_buf_status(buffer));
    if (pread(spool->fd, to, wanted, (off_t)from->next) != (ssize_t)wanted || buffer->len < len) {
        return tc_temporary_file_error();
    }
    from->next += wanted;
    return TC_OK;
}

static tc_status load_head(tc_spool *spool, stretch *from)
{
    tc_run_head head;
    TC_TRY(fill(spool, from, sizeof head));
    memcpy(&head, from->buffer.data + from->at, sizeof head);
    size_t len = tc_run_head_bytes(head.cell_count);
    TC_TRY(fill(spool, from, len));
    from->head.len = 0;
    tc_buf_put(&from->head, tc_bytes_at(from->buffer.data + from->at, len));
    from->at += len;
    from->rows_left = head.row_count;
    return tc_buf_status(&from->head);
}

static tc_status load_row(tc_spool *spool, stretch *from)
{
    TC_TRY(from->rows_left == 0 ? load_head(spool, from) : TC_OK);
    const tc_run_head *head = (const tc_run_head *)from->head.data;
    TC_TRY(fill(spool, from, tc_run_row_bytes(head->cell_count)));
    const tc_run_row *row = (const tc_run_row *)(from->buffer.data + from->at);
    from->place = (tc_row_place){row->time_ns, head->stream};
    return TC_OK;
}

/* Whether a row of `a` at `place` comes before the next of `b`. */
static inline bool goes_first(const stretch *a, tc_row_place place, const stretch *b)
{
    return a < b ? !tc_row_comes_before(b->place, place) : tc_row_comes_before(place, b->place);
}

/* The child in the heap whose row comes first, or an index past the heap's end. */
static size_t first_child(const tc_spool *spool, size_t at)
{
    stretch *const *heap = spool->heap.items;
    size_t child = 2 * at + 1;
    return child + (child + 1 < spool->heap.count &&
                    goes_first(heap[child + 1], heap[child + 1]->place, heap[child]));
}

static void sift_down(tc_spool *spool, size_t at)
{
    stretch **heap = spool->heap.items;
    for (size_t child; (child = first_child(spool, at)) < spool->heap.count &&
                       goes_first(heap[child], heap[child]->place, heap[at]);
         at = child) {
        stretch *held = heap[at];
        heap[at] = heap[child];
        heap[child] = held;
    }
}

tc_status tc_spool_rewind(tc_spool *spool)
{
    spool->next_run = spool->heap.count = 0;
    spool->first_has_moved = false;
    if (spool->fd < 0) {
        return tc_row_batch_sort(&spool->batch, &spool->spare);
    }
    TC_TRY(spool->batch.rows > 0 ? spill(spool) : TC_OK);
    tc_row_batch_free(&spool->batch);
    tc_row_batch_free(&spool->spare);
    TC_EACH (each, &spool->stretches) {
        each->next = each->start;
        each->at = each->buffer.len = each->rows_left = 0;
        TC_TRY(load_row(spool, each));
        TC_TRY(TC_PUSH(&spool->heap, each));
    }
    for (size_t at = spool->heap.count; at-- > 0;) {
        sift_down(spool, at);
    }
    return TC_OK;
}

/* Put off until the next call, because it overwrites the rows that were handed out. */
static tc_status restore_heap(tc_spool *spool)
{
    stretch *first = spool->heap.items[0];
    if (first->at == first->buffer.len && first->next == first->end) {
        spool->heap.items[0] = spool->heap.items[--spool->heap.count];
    } else {
        TC_TRY(load_row(spool, first));
    }
    sift_down(spool, 0);
    spool->first_has_moved = false;
    return TC_OK;
}

/* Takes the first stretch's buffered rows, up to where another stretch has its turn. */
static tc_run take_rows(tc_spool *spool)
{
    stretch *first = spool->heap.items[0];
    tc_run run = {(const tc_run_head *)first->head.data, first->buffer.data + first->at, 1};
    size_t row_bytes = tc_run_row_bytes(run.head->cell_count), rival = first_child(spool, 0);
    size_t ready = TC_MIN(first->rows_left, (first->buffer.len - first->at) / row_bytes);
    run.count = rival < spool->heap.count ? 1 : ready;
    while (run.count < ready &&
           goes_first(first, (tc_row_place){tc_run_at(&run, run.count)->time_ns, run.head->stream},
                      spool->heap.items[rival])) {
        run.count++;
    }
    first->at += run.count * row_bytes;
    first->rows_left -= run.count;
    spool->first_has_moved = true;
    return run;
}

tc_status tc_spool_next(tc_spool *spool, tc_run *run)
{
    if (spool->next_run < spool->batch.runs.len) {
        const uint8_t *at = spool->batch.runs.data + spool->next_run;
        const tc_run_head *head = (const tc_run_head *)at;
        *run = (tc_run){head, at + tc_run_head_bytes(head->cell_count), head->row_count};
        spool->next_run += tc_run_bytes(head);
        return TC_OK;
    }
    TC_TRY(spool->first_has_moved ? restore_heap(spool) : TC_OK);
    *run = spool->heap.count > 0 ? take_rows(spool) : (tc_run){0};
    return TC_OK;
}
