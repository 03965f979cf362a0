#include "client/import/spool.h"

#include "base/file.h"

#include <unistd.h>

/* A cell is its value, and its column with the type in the low bits. */
enum {
    CELL_BYTES = 12,
    TYPE_BITS = 2
};
enum {
    MERGE_BYTES = 16 << 20,
    MIN_READ_BYTES = 4096,
    MAX_READ_BYTES = 256 * 1024,
    WRITE_BYTES = 1 << 20
};

typedef struct {
    int64_t time_ns;
    uint32_t stream, offset;
} sort_key;

/* A sorted stretch of the file, and the reader's place in it. */
typedef struct {
    uint64_t start, end, next;
    tc_buf buffer;
    size_t at;
    tc_spool_row row; /* the one at `at` */
} batch;

struct tc_spool {
    size_t batch_bytes;
    tc_buf rows;
    TC_VEC(sort_key) keys;
    bool unsorted;

    int fd;
    uint64_t file_bytes;
    sort_key last_written;
    TC_VEC(batch) batches;

    TC_VEC(batch *) heap;
    size_t next_key; /* when all rows are in memory */
    TC_VEC(tc_row_cell) cells;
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
    TC_EACH (each, &spool->batches) {
        tc_buf_free(&each->buffer);
    }
    TC_VEC_FREE(&spool->batches);
    TC_VEC_FREE(&spool->heap);
    TC_VEC_FREE(&spool->keys);
    TC_VEC_FREE(&spool->cells);
    tc_buf_free(&spool->rows);
    free(spool);
}

static size_t bytes_of(const tc_spool_row *row)
{
    return sizeof *row + (size_t)row->cell_count * CELL_BYTES;
}

static inline bool comes_before(sort_key a, sort_key b)
{
    return a.stream != b.stream ? a.stream < b.stream : a.time_ns < b.time_ns;
}

static int compare_keys(const void *left, const void *right)
{
    const sort_key *a = left, *b = right;
    return comes_before(*a, *b) ? -1 : comes_before(*b, *a) ? 1 : TC_COMPARE(a->offset, b->offset);
}

static void sort_keys(tc_spool *spool)
{
    if (spool->unsorted) {
        TC_SORT(&spool->keys, compare_keys);
    }
    spool->unsorted = false;
}

static tc_status write_rows(tc_spool *spool)
{
    if (!spool->unsorted) {
        return tc_file_write_all(spool->fd, tc_buf_view(&spool->rows)) ? TC_OK
                                                                       : tc_temporary_file_error();
    }
    sort_keys(spool);
    tc_buf out = {0};
    tc_status status = TC_OK;
    for (size_t i = 0; i < spool->keys.count && status == TC_OK; i++) {
        const uint8_t *bytes = spool->rows.data + spool->keys.items[i].offset;
        tc_spool_row row;
        memcpy(&row, bytes, sizeof row);
        tc_buf_put(&out, tc_bytes_at(bytes, bytes_of(&row)));
        if (out.len >= WRITE_BYTES || i + 1 == spool->keys.count) {
            status = tc_file_write_all(spool->fd, tc_buf_view(&out)) ? tc_buf_status(&out)
                                                                     : tc_temporary_file_error();
            out.len = 0;
        }
    }
    tc_buf_free(&out);
    return status;
}

static tc_status spill(tc_spool *spool)
{
    TC_TRY(spool->fd < 0 ? tc_temporary_file(&spool->fd) : TC_OK);
    TC_TRY(write_rows(spool));
    /* Input that is in order makes a single batch, which needs no merging. */
    if (spool->batches.count == 0 || comes_before(spool->keys.items[0], spool->last_written)) {
        TC_TRY(TC_PUSH(&spool->batches, (batch){.start = spool->file_bytes}));
    }
    spool->file_bytes += spool->rows.len;
    spool->batches.items[spool->batches.count - 1].end = spool->file_bytes;
    spool->last_written = spool->keys.items[spool->keys.count - 1];
    spool->rows.len = spool->keys.count = 0;
    return TC_OK;
}

tc_status tc_spool_add(tc_spool *spool, const tc_spool_row *row, const tc_row_cell *cells)
{
    if (spool->keys.count > 0 && spool->rows.len + bytes_of(row) > spool->batch_bytes) {
        TC_TRY(spill(spool));
    }
    sort_key key = {row->time_ns, row->stream, (uint32_t)spool->rows.len};
    spool->unsorted |=
        spool->keys.count > 0 && comes_before(key, spool->keys.items[spool->keys.count - 1]);
    uint8_t *to = tc_buf_extend(&spool->rows, bytes_of(row));
    TC_TRY(tc_buf_status(&spool->rows));
    memcpy(to, row, sizeof *row);
    to += sizeof *row;
    for (size_t i = 0; i < row->cell_count; i++, to += CELL_BYTES) {
        uint32_t tag = cells[i].column << TYPE_BITS | (uint32_t)cells[i].value.type;
        memcpy(to, &cells[i].value.as, 8);
        memcpy(to + 8, &tag, sizeof tag);
    }
    return TC_PUSH(&spool->keys, key);
}

/* Makes sure that the buffer holds `len` bytes from the reader's place. */
static tc_status fill(tc_spool *spool, batch *from, size_t len)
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
    size_t share = TC_MAX(TC_MIN(MERGE_BYTES / spool->batches.count, (size_t)MAX_READ_BYTES),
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

static tc_status load_row(tc_spool *spool, batch *from)
{
    TC_TRY(fill(spool, from, sizeof from->row));
    memcpy(&from->row, from->buffer.data + from->at, sizeof from->row);
    return fill(spool, from, bytes_of(&from->row));
}

static bool batch_before(const batch *a, const batch *b)
{
    sort_key left = {a->row.time_ns, a->row.stream, 0}, right = {b->row.time_ns, b->row.stream, 0};
    return comes_before(left, right) || (!comes_before(right, left) && a < b);
}

static void sift_down(tc_spool *spool, size_t at)
{
    batch **heap = spool->heap.items;
    for (size_t child; (child = 2 * at + 1) < spool->heap.count; at = child) {
        child += child + 1 < spool->heap.count && batch_before(heap[child + 1], heap[child]);
        if (!batch_before(heap[child], heap[at])) {
            break;
        }
        batch *held = heap[at];
        heap[at] = heap[child];
        heap[child] = held;
    }
}

tc_status tc_spool_rewind(tc_spool *spool)
{
    spool->next_key = spool->heap.count = 0;
    if (spool->fd < 0) {
        sort_keys(spool);
        return TC_OK;
    }
    TC_TRY(spool->keys.count > 0 ? spill(spool) : TC_OK);
    tc_buf_free(&spool->rows);
    TC_VEC_FREE(&spool->keys);
    TC_EACH (each, &spool->batches) {
        each->next = each->start;
        each->at = each->buffer.len = 0;
        TC_TRY(load_row(spool, each));
        TC_TRY(TC_PUSH(&spool->heap, each));
    }
    for (size_t at = spool->heap.count; at-- > 0;) {
        sift_down(spool, at);
    }
    return TC_OK;
}

static tc_status decode(tc_spool *spool, const uint8_t *bytes, tc_spool_row *row,
                        const tc_row_cell **cells)
{
    memcpy(row, bytes, sizeof *row);
    bytes += sizeof *row;
    TC_TRY(TC_RESERVE(&spool->cells, (size_t)row->cell_count + 1));
    for (size_t i = 0; i < row->cell_count; i++, bytes += CELL_BYTES) {
        tc_row_cell *cell = &spool->cells.items[i];
        uint32_t tag;
        memcpy(&cell->value.as, bytes, 8);
        memcpy(&tag, bytes + 8, sizeof tag);
        cell->column = tag >> TYPE_BITS;
        cell->value.type = (tc_type)(tag & ((1U << TYPE_BITS) - 1));
    }
    *cells = spool->cells.items;
    return TC_OK;
}

tc_status tc_spool_next(tc_spool *spool, tc_spool_row *row, const tc_row_cell **cells)
{
    *cells = NULL;
    if (spool->next_key < spool->keys.count) {
        return decode(spool, spool->rows.data + spool->keys.items[spool->next_key++].offset, row,
                      cells);
    }
    if (spool->heap.count == 0) {
        return TC_OK;
    }
    batch *first = spool->heap.items[0];
    TC_TRY(decode(spool, first->buffer.data + first->at, row, cells));
    first->at += bytes_of(row);
    if (first->at == first->buffer.len && first->next == first->end) {
        spool->heap.items[0] = spool->heap.items[--spool->heap.count];
    } else {
        TC_TRY(load_row(spool, first));
    }
    sift_down(spool, 0);
    return TC_OK;
}
