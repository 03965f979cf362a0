/* piece_cache: the decoded points of pieces and segments of open windows that were read lately.
 *
 * A dashboard asks for the same last hour again and again. A key names contents that never change,
 * and comes from a manifest that the read has just verified, so an entry is never out of date. */
#ifndef TC_CLIENT_SDK_SESSION_PIECE_CACHE_H
#define TC_CLIENT_SDK_SESSION_PIECE_CACHE_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/map.h"
#include "client/core/values/points.h"

/* It does not change once it is in the cache. */
typedef struct {
    atomic_size_t references;
    size_t first_column;
    tc_columnar points; /* of the columns from that one on */
} tc_decoded_piece;

/* Takes the points of columns [first, end) out of a table. */
TC_MUST_CHECK tc_status tc_decoded_piece_new(tc_columnar *table, size_t first, size_t end,
                                             tc_decoded_piece **piece);

/* Accepts NULL. */
void tc_decoded_piece_release(tc_decoded_piece *piece);

typedef struct {
    tc_map keys;
    TC_VEC(tc_decoded_piece *) pieces;
    size_t bytes;
} tc_piece_generation;

/* When the newer generation is full it replaces the older. Zeroed apart from the lock, it is empty.
 */
typedef struct {
    pthread_mutex_t lock;
    tc_piece_generation newer, older;
} tc_piece_cache;

/* A reference, or NULL. */
tc_decoded_piece *tc_piece_cache_find(tc_piece_cache *cache, tc_bytes key);

/* Without the memory for it, this does nothing. */
void tc_piece_cache_add(tc_piece_cache *cache, tc_bytes key, tc_decoded_piece *piece);
void tc_piece_cache_free(tc_piece_cache *cache);

#endif
