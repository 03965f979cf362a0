#include "client/core/read/chunk_batch.h"

#include "base/parallel.h"

enum {
    /* Opening any chunk takes about as long as opening this many bytes more. */
    CHUNK_WORK_BYTES = 512
};

void tc_chunk_batch_clear(tc_chunk_batch *batch)
{
    TC_EACH (chunk, &batch->chunks) {
        TC_WIPE(*chunk->ref);
    }
    tc_arena_free(&batch->arena);
    batch->chunks.count = batch->part_starts.count = batch->bytes.len = 0;
    batch->work_bytes = batch->part_work_bytes = 0;
}

void tc_chunk_batch_free(tc_chunk_batch *batch)
{
    tc_chunk_batch_clear(batch);
    TC_VEC_FREE(&batch->chunks);
    TC_VEC_FREE(&batch->part_starts);
    tc_buf_free(&batch->bytes);
}

tc_status tc_chunk_batch_add(tc_chunk_batch *batch, const tc_place *place, const tc_chunk_ref *ref,
                             const tc_codec_bounds *bounds, tc_bytes sealed)
{
    size_t count = batch->chunks.count;
    if (count == 0 || (batch->part_work_bytes >= TC_CHUNK_PART_BYTES &&
                       batch->chunks.items[count - 1].window != place->window)) {
        TC_TRY(TC_PUSH(&batch->part_starts, count));
        batch->part_work_bytes = 0;
    }
    tc_batched_chunk chunk = {place->track, place->window, .bounds = *bounds,
                              .offset = batch->bytes.len, .len = sealed.len};
    tc_buf_put(&batch->bytes, sealed);
    TC_TRY(tc_buf_status(&batch->bytes));
    TC_TRY(TC_ARENA_NEW(&batch->arena, chunk.ref, 1));
    TC_TRY(TC_PUSH(&batch->chunks, chunk));
    *chunk.ref = *ref;
    batch->work_bytes += sealed.len + CHUNK_WORK_BYTES;
    batch->part_work_bytes += sealed.len + CHUNK_WORK_BYTES;
    return TC_OK;
}

tc_status tc_chunk_batch_unseal(const tc_chunk_batch *batch, const tc_batched_chunk *chunk,
                                tc_buf *plain)
{
    plain->len = 0;
    return tc_cipher_unseal_chunk(chunk->track, chunk->window, chunk->ref,
                                  tc_chunk_batch_bytes(batch, chunk), plain);
}

/* A plaintext is shorter than its ciphertext, whose place it takes. */
static tc_status unseal_part(void *context, size_t part)
{
    tc_chunk_batch *batch = context;
    tc_buf plain = {0};
    tc_status status = TC_OK;
    for (size_t i = batch->part_starts.items[part];
         i < tc_chunk_batch_part_end(batch, part) && status == TC_OK; i++) {
        tc_batched_chunk *chunk = &batch->chunks.items[i];
        status = tc_chunk_batch_unseal(batch, chunk, &plain);
        /* No cipher gives more, but the fuzzer's stand-in for a hostile writer can. */
        if (status == TC_OK && plain.len > chunk->len) {
            status = TC_FAIL(TC_ERR_VERIFY, "a chunk is longer than its ciphertext");
        }
        chunk->len = status == TC_OK ? plain.len : 0;
        if (chunk->len > 0) {
            memcpy(batch->bytes.data + chunk->offset, plain.data, chunk->len);
        }
    }
    tc_buf_free(&plain);
    return status;
}

tc_status tc_chunk_batch_unseal_all(tc_chunk_batch *batch)
{
    return tc_parallel_run(batch->part_starts.count, unseal_part, batch);
}
