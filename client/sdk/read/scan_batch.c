#include "client/sdk/read/scan_batch.h"

enum {
    /* Windows are decoded until there are this many points, or until there are so many chunks. */
    DECODED_POINTS = 1 << 13,
    DECODED_CHUNKS = 256
};

void tc_scan_batch_reset(tc_scan_batch *batch, tc_range times)
{
    TC_EACH (open, &batch->open) {
        tc_columnar_free(&open->points);
    }
    tc_chunk_batch_clear(&batch->chunks);
    batch->open.count = batch->open_points = batch->next_chunk = batch->next_open = 0;
    batch->times = times;
    batch->current = NULL;
}

void tc_scan_batch_free(tc_scan_batch *batch)
{
    tc_scan_batch_reset(batch, (tc_range){0});
    tc_chunk_batch_free(&batch->chunks);
    TC_VEC_FREE(&batch->open);
    tc_codec_reader_free(&batch->reader);
    tc_columnar_free(&batch->decoded);
}

tc_status tc_scan_batch_read(tc_scan_batch *batch, const tc_selection *selection, int64_t window,
                             tc_cipher *cipher, tc_source *source)
{
    if (!tc_fetch_is_open(selection->state, window)) {
        return tc_fetch_read_chunks(selection, window, cipher, source, &batch->chunks);
    }
    TC_TRY(TC_PUSH(&batch->open,
                   (tc_scanned_open_window){.chunks_before = batch->chunks.chunks.count}));
    tc_columnar *points = &batch->open.items[batch->open.count - 1].points;
    TC_TRY(tc_fetch_read_window(selection, window, cipher, source, points));
    batch->open_points += tc_columnar_points(points);
    return TC_OK;
}

static tc_status decode_chunk(tc_scan_batch *batch, const tc_batched_chunk *chunk, size_t *points)
{
    const tc_codec_bounds *bounds = &chunk->bounds;
    TC_TRY(tc_columnar_widen(&batch->decoded, bounds->end_column));
    tc_columnar group = {batch->decoded.columns + bounds->first_column,
                         bounds->end_column - bounds->first_column};
    size_t before = tc_columnar_points(&group);
    TC_TRY(tc_codec_read(&batch->reader, tc_chunk_batch_bytes(&batch->chunks, chunk), bounds,
                         &batch->decoded));
    *points += tc_columnar_points(&group) - before;
    return TC_OK;
}

tc_status tc_scan_batch_advance(tc_scan_batch *batch)
{
    const tc_batched_chunk *chunks = batch->chunks.chunks.items;
    bool has_open = batch->next_open < batch->open.count;
    size_t first = batch->next_chunk, at = first,
           end = has_open ? batch->open.items[batch->next_open].chunks_before
                          : batch->chunks.chunks.count;
    if (has_open && first == end) {
        batch->current = &batch->open.items[batch->next_open++].points;
        return TC_OK;
    }
    batch->current = &batch->decoded;
    tc_columnar_clear(&batch->decoded);
    for (size_t points = 0; at < end && ((points < DECODED_POINTS && at - first < DECODED_CHUNKS) ||
                                         chunks[at].window == chunks[at - 1].window);
         at++) {
        TC_TRY(decode_chunk(batch, &chunks[at], &points));
    }
    batch->next_chunk = at;
    return TC_OK;
}

tc_points tc_scan_batch_points(const tc_scan_batch *batch, size_t column)
{
    return column < batch->current->count
               ? tc_points_within(&batch->current->columns[column], batch->times)
               : (tc_points){0};
}
