#include "server/frontend/weight_cache.h"

#include <stdlib.h>

typedef struct tc_cached_weights {
    TAILQ_ENTRY(tc_cached_weights) recency;
    tc_public_key caller;
    tc_hash hash;
    size_t len;
    uint8_t bytes[];
} entry;

void tc_weight_cache_init(tc_weight_cache *cache)
{
    *cache = (tc_weight_cache){.lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&cache->newest_first);
}

static void shrink_to(tc_weight_cache *cache, size_t bytes, size_t count)
{
    for (entry *oldest = TAILQ_LAST(&cache->newest_first, tc_weight_list);
         oldest != NULL && (cache->bytes > bytes || cache->count > count);) {
        entry *next = TAILQ_PREV(oldest, tc_weight_list, recency);
        TAILQ_REMOVE(&cache->newest_first, oldest, recency);
        cache->bytes -= oldest->len;
        cache->count--;
        free(oldest);
        oldest = next;
    }
}

void tc_weight_cache_free(tc_weight_cache *cache)
{
    shrink_to(cache, 0, 0);
    pthread_mutex_destroy(&cache->lock);
}

/* A search costs far less than the arithmetic that follows. */
static entry *find(tc_weight_cache *cache, const tc_public_key *caller, const tc_hash *hash)
{
    entry *found = TAILQ_FIRST(&cache->newest_first);
    while (found != NULL && !(TC_SAME(found->caller, *caller) && TC_SAME(found->hash, *hash))) {
        found = TAILQ_NEXT(found, recency);
    }
    return found;
}

void tc_weight_cache_get(tc_weight_cache *cache, const tc_public_key *caller, const tc_hash *hash,
                         tc_buf *weights)
{
    pthread_mutex_lock(&cache->lock);
    entry *found = find(cache, caller, hash);
    if (found != NULL) {
        tc_buf_put(weights, tc_bytes_at(found->bytes, found->len));
        TAILQ_REMOVE(&cache->newest_first, found, recency);
        TAILQ_INSERT_HEAD(&cache->newest_first, found, recency);
    }
    pthread_mutex_unlock(&cache->lock);
}

void tc_weight_cache_put(tc_weight_cache *cache, const tc_public_key *caller, const tc_hash *hash,
                         tc_bytes weights)
{
    pthread_mutex_lock(&cache->lock);
    entry *made = find(cache, caller, hash) == NULL ? malloc(sizeof *made + weights.len) : NULL;
    if (made != NULL) {
        shrink_to(cache, TC_WEIGHT_CACHE_BYTES - weights.len, TC_WEIGHT_CACHE_ENTRIES - 1);
        *made = (entry){.caller = *caller, .hash = *hash, .len = weights.len};
        memcpy(made->bytes, weights.data, weights.len);
        TAILQ_INSERT_HEAD(&cache->newest_first, made, recency);
        cache->bytes += weights.len;
        cache->count++;
    }
    pthread_mutex_unlock(&cache->lock);
}
