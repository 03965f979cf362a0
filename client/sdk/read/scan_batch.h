/* scan_batch: the windows that a scan has fetched and verified. Their points stay packed until the
 * scan reaches them, so that they are decoded into memory that is still in the processor's cache.
 */
#ifndef TC_CLIENT_SDK_READ_SCAN_BATCH_H
#define TC_CLIENT_SDK_READ_SCAN_BATCH_H

#include "client/core/read/fetch.h"

/* An open window, which is decoded as it arrives. */
typedef struct {
    size_t chunks_before;
    tc_columnar points;
} tc_scanned_open_window;

/* Zeroed, it is empty. */
typedef struct {
    tc_range times;
    tc_chunk_batch chunks; /* the caller unseals them, once it has read all the windows */
    TC_VEC(tc_scanned_open_window) open;
    size_t open_points;

    size_t next_chunk, next_open;
    tc_codec_reader reader;
    tc_columnar decoded;
    const tc_columnar *current;
} tc_scan_batch;

/* Empties it. It is to yield no point outside these times. */
void tc_scan_batch_reset(tc_scan_batch *batch, tc_range times);
void tc_scan_batch_free(tc_scan_batch *batch);

/* Adds a window, as tc_fetch_read_window does. The batch borrows the selection. */
TC_MUST_CHECK tc_status tc_scan_batch_read(tc_scan_batch *batch, const tc_selection *selection,
                                           int64_t window, tc_cipher *cipher, tc_source *source);

/* About how much was read. */
static inline size_t tc_scan_batch_bytes(const tc_scan_batch *batch)
{
    return batch->chunks.work_bytes + 4 * batch->open_points;
}

static inline bool tc_scan_batch_has_more(const tc_scan_batch *batch)
{
    return batch->next_chunk < batch->chunks.chunks.count || batch->next_open < batch->open.count;
}

/* Moves on to the next few windows. After a failure it is where it was. */
TC_MUST_CHECK tc_status tc_scan_batch_advance(tc_scan_batch *batch);

/* A column's points in those; none for TC_MAP_MISSING. */
tc_points tc_scan_batch_points(const tc_scan_batch *batch, size_t column);

#endif
