#include "client/import/batch.h"

/* A row, by offsets into the batch. */
typedef struct {
    int64_t time_ns;
    uint32_t head, row;
} sort_key;

void tc_row_batch_clear(tc_row_batch *batch)
{
    *batch = (tc_row_batch){.blocks = batch->blocks};
    batch->blocks.len = 0;
}

void tc_row_batch_free(tc_row_batch *batch)
{
    tc_buf_free(&batch->blocks);
    *batch = (tc_row_batch){0};
}

static inline tc_row_block_head *head_at(const tc_row_batch *batch, size_t offset)
{
    return (tc_row_block_head *)(batch->blocks.data + offset);
}

/* The last block, if a row with this place and width could be its next. */
static inline const tc_row_block_head *open_run(const tc_row_batch *batch, tc_row_place place,
                                                size_t cell_count)
{
    bool follows = batch->rows > 0 && place.stream == batch->last.stream &&
                   place.time_ns >= batch->last.time_ns &&
                   head_at(batch, batch->last_block)->cell_count == cell_count;
    return follows ? head_at(batch, batch->last_block) : NULL;
}

/* Makes room for a row, in a new block unless it `continues`. The caller fills in the row, and a
 * new block's tags. NULL if memory has run out. */
static inline tc_packed_row *place_row(tc_row_batch *batch, tc_row_place place, uint32_t cell_count,
                                       bool continues)
{
    size_t start = batch->blocks.len,
           head_bytes = continues ? 0 : tc_row_block_head_bytes(cell_count);
    size_t bytes = head_bytes + tc_row_block_row_bytes(cell_count);
    bool has_room = bytes < batch->blocks.capacity - start;
    uint8_t *to = has_room ? batch->blocks.data + start : tc_buf_extend(&batch->blocks, bytes);
    batch->blocks.len += has_room ? bytes : 0;
    if (to == NULL) {
        return NULL;
    }
    if (!continues) {
        memset(to + head_bytes - sizeof(uint32_t), 0, sizeof(uint32_t)); /* any padding */
        *head_at(batch, start) = (tc_row_block_head){place.stream, cell_count, 0};
        batch->last_block = start;
        batch->highest_stream = TC_MAX(batch->highest_stream, place.stream);
        batch->unsorted |= batch->rows > 0 && tc_row_comes_before(place, batch->last);
        batch->first = batch->rows == 0 ? place : batch->first;
    }
    head_at(batch, batch->last_block)->row_count++;
    batch->rows++;
    batch->last = place;
    return (tc_packed_row *)(to + head_bytes);
}

tc_status tc_row_batch_add(tc_row_batch *batch, const tc_batched_row *row, const tc_row_cell *cells)
{
    size_t count = row->cell_count, same = 0;
    const tc_row_block_head *open = open_run(batch, row->place, count);
    while (open != NULL && same < count && open->tags[same] == tc_row_block_tag(&cells[same])) {
        same++;
    }
    bool continues = open != NULL && same == count;
    tc_packed_row *to = place_row(batch, row->place, row->cell_count, continues);
    if (to == NULL) {
        return TC_NO_MEMORY();
    }
    uint32_t *tags = head_at(batch, batch->last_block)->tags;
    for (size_t i = 0; !continues && i < count; i++) {
        tags[i] = tc_row_block_tag(&cells[i]);
    }
    *to = (tc_packed_row){row->place.time_ns, row->line, row->text_hash};
    for (size_t i = 0; i < count; i++) {
        to->cells[i] = cells[i].value.as.i;
    }
    return TC_OK;
}

static tc_status copy_row(const tc_row_batch *from, sort_key key, tc_row_batch *batch)
{
    const tc_row_block_head *head = head_at(from, key.head);
    tc_row_place place = {key.time_ns, head->stream};
    size_t tag_bytes = head->cell_count * sizeof *head->tags;
    const tc_row_block_head *open = open_run(batch, place, head->cell_count);
    bool continues = open != NULL && memcmp(open->tags, head->tags, tag_bytes) == 0;
    tc_packed_row *to = place_row(batch, place, head->cell_count, continues);
    if (to == NULL) {
        return TC_NO_MEMORY();
    }
    if (!continues) {
        memcpy(head_at(batch, batch->last_block)->tags, head->tags, tag_bytes);
    }
    memcpy(to, from->blocks.data + key.row, tc_row_block_row_bytes(head->cell_count));
    return TC_OK;
}

/* A counting sort, after which the keys of stream i end at ends[i]. `ends` starts zeroed. */
static void group_by_stream(const tc_row_batch *batch, uint32_t *ends, sort_key *keys)
{
    for (size_t at = 0; at < batch->blocks.len; at += tc_row_block_bytes(head_at(batch, at))) {
        ends[head_at(batch, at)->stream + 1] += head_at(batch, at)->row_count;
    }
    for (size_t stream = 1; stream <= batch->highest_stream; stream++) {
        ends[stream] += ends[stream - 1];
    }
    for (size_t at = 0; at < batch->blocks.len; at += tc_row_block_bytes(head_at(batch, at))) {
        const tc_row_block_head *head = head_at(batch, at);
        size_t row = at + tc_row_block_head_bytes(head->cell_count);
        for (size_t i = 0; i < head->row_count;
             i++, row += tc_row_block_row_bytes(head->cell_count)) {
            int64_t time_ns = ((const tc_packed_row *)(batch->blocks.data + row))->time_ns;
            keys[ends[head->stream]++] = (sort_key){time_ns, (uint32_t)at, (uint32_t)row};
        }
    }
}

static int compare_keys(const void *left, const void *right)
{
    const sort_key *a = left, *b = right;
    return a->time_ns != b->time_ns ? TC_COMPARE(a->time_ns, b->time_ns)
                                    : TC_COMPARE(a->row, b->row);
}

/* Most streams come oldest first, and many others newest first. */
static void sort_by_time(sort_key *keys, size_t count)
{
    size_t falls = 0;
    for (size_t i = 1; i < count; i++) {
        falls += keys[i].time_ns < keys[i - 1].time_ns;
    }
    if (falls + 1 == count) {
        for (size_t i = 0; i < count / 2; i++) {
            sort_key held = keys[i];
            keys[i] = keys[count - 1 - i];
            keys[count - 1 - i] = held;
        }
    } else if (falls > 0) {
        qsort(keys, count, sizeof *keys, compare_keys);
    }
}

static tc_status copy_sorted(const tc_row_batch *from, uint32_t *ends, sort_key *keys,
                             tc_row_batch *to)
{
    enum {
        PREFETCH_ROWS = 8 /* a stream's rows lie far apart among those of the others */
    };
    group_by_stream(from, ends, keys);
    for (size_t stream = 0, start = 0; stream <= from->highest_stream; start = ends[stream++]) {
        sort_by_time(keys + start, ends[stream] - start);
    }
    for (size_t i = 0; i < from->rows; i++) {
        const sort_key *ahead = &keys[TC_MIN(i + PREFETCH_ROWS, from->rows - 1)];
        __builtin_prefetch(from->blocks.data + ahead->head);
        __builtin_prefetch(from->blocks.data + ahead->row);
        TC_TRY(copy_row(from, keys[i], to));
    }
    return TC_OK;
}

tc_status tc_row_batch_sort(tc_row_batch *batch, tc_row_batch *spare)
{
    if (!batch->unsorted) {
        return TC_OK;
    }
    uint32_t *ends;
    sort_key *keys = NULL;
    tc_status status = TC_NEW(ends, (size_t)batch->highest_stream + 2);
    TC_THEN(status, TC_NEW(keys, batch->rows));
    TC_THEN(status, copy_sorted(batch, ends, keys, spare));
    if (status == TC_OK) {
        tc_row_batch sorted = *spare;
        *spare = *batch;
        *batch = sorted;
    }
    tc_row_batch_clear(spare);
    free(keys);
    free(ends);
    return status;
}
