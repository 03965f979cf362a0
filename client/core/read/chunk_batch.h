/* chunk_batch: chunks whose records have been verified, and which wait to be opened. They come in
 * order of time, and are divided into parts of whole windows, which threads can open side by side.
 */
#ifndef TC_CLIENT_CORE_READ_CHUNK_BATCH_H
#define TC_CLIENT_CORE_READ_CHUNK_BATCH_H

#include "client/core/stream/cipher.h"

enum {
    /* A part is worth a thread, and a batch still fits in a processor's cache. */
    TC_CHUNK_PART_BYTES = 192 << 10,
    TC_CHUNK_BATCH_BYTES = 2 << 20
};

typedef struct {
    tc_track track;
    int64_t window;
    tc_chunk_ref *ref; /* in the batch's arena, so that its key is never moved */
    tc_codec_bounds bounds;
    size_t offset, len; /* in the batch's bytes */
} tc_batched_chunk;

/* Zeroed, it is empty. */
typedef struct {
    TC_VEC(tc_batched_chunk) chunks;
    TC_VEC(size_t) part_starts; /* each part's first chunk */
    tc_buf bytes;
    tc_arena arena;
    size_t work_bytes, part_work_bytes; /* a chunk counts for somewhat more than its length */
} tc_chunk_batch;

void tc_chunk_batch_clear(tc_chunk_batch *batch);
void tc_chunk_batch_free(tc_chunk_batch *batch);

/* Copies a chunk. */
TC_MUST_CHECK tc_status tc_chunk_batch_add(tc_chunk_batch *batch, const tc_place *place,
                                           const tc_chunk_ref *ref, const tc_codec_bounds *bounds,
                                           tc_bytes sealed);

static inline bool tc_chunk_batch_is_full(const tc_chunk_batch *batch)
{
    return batch->work_bytes >= TC_CHUNK_BATCH_BYTES;
}

/* The chunk after a part's last. */
static inline size_t tc_chunk_batch_part_end(const tc_chunk_batch *batch, size_t part)
{
    return part + 1 < batch->part_starts.count ? batch->part_starts.items[part + 1]
                                               : batch->chunks.count;
}

static inline tc_bytes tc_chunk_batch_bytes(const tc_chunk_batch *batch,
                                            const tc_batched_chunk *chunk)
{
    return tc_bytes_at(batch->bytes.data + chunk->offset, chunk->len);
}

/* Verifies and decrypts one chunk, replacing the contents of `plain`. */
TC_MUST_CHECK tc_status tc_chunk_batch_unseal(const tc_chunk_batch *batch,
                                              const tc_batched_chunk *chunk, tc_buf *plain);

/* The same for all, in parallel. Afterwards each one's bytes are its plaintext. */
TC_MUST_CHECK tc_status tc_chunk_batch_unseal_all(tc_chunk_batch *batch);

#endif
