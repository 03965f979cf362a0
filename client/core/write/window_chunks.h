/* window_chunks: a window's points as chunks and aggregates. Making one needs none of the stream's
 * keys and no draft, so threads can make several side by side. */
#ifndef TC_CLIENT_CORE_WRITE_WINDOW_CHUNKS_H
#define TC_CLIENT_CORE_WRITE_WINDOW_CHUNKS_H

#include "client/core/stream/cipher.h"

/* Zeroed, it is none. */
typedef struct {
    size_t point_count, group_count;
    tc_aggregate *aggregates; /* 16 for each group */
    tc_chunk_ref *chunks;
    tc_bytes *sealed_chunks;
    tc_arena arena;
} tc_window_chunks;

/* The cipher lends its buffers. Call tc_window_chunks_free whatever this returns. */
TC_MUST_CHECK tc_status tc_window_chunks_make(tc_cipher *cipher, const tc_columnar *points,
                                              size_t group_count, tc_window_chunks *window);
void tc_window_chunks_free(tc_window_chunks *window);

#endif
