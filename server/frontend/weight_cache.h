/* weight_cache: the weights that callers have sent for inference, least recently used first out. */
#ifndef TC_SERVER_FRONTEND_WEIGHT_CACHE_H
#define TC_SERVER_FRONTEND_WEIGHT_CACHE_H

#include "proto/api/structs.h"

#include <pthread.h>
#include <sys/queue.h>

enum {
    TC_WEIGHT_CACHE_BYTES = 128 << 20,
    TC_WEIGHT_CACHE_ENTRIES = 4096
};

typedef struct {
    pthread_mutex_t lock;
    TAILQ_HEAD(tc_weight_list, tc_cached_weights) newest_first;
    size_t bytes, count;
} tc_weight_cache;

void tc_weight_cache_init(tc_weight_cache *cache);
void tc_weight_cache_free(tc_weight_cache *cache);

/* Appends a copy of the weights, or nothing if it lacks them. Each caller has its own entries, so
 * that nobody can use another's model, or learn that it is in use. */
void tc_weight_cache_get(tc_weight_cache *cache, const tc_public_key *caller, const tc_hash *hash,
                         tc_buf *weights);

/* Without memory it keeps nothing. */
void tc_weight_cache_put(tc_weight_cache *cache, const tc_public_key *caller, const tc_hash *hash,
                         tc_bytes weights);

#endif
