#include "storage/cache.h"

#include "base/map.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

/* One hash bucket for each this many bytes of budget. */
enum {
    BYTES_PER_BUCKET = 1024
};

typedef struct entry {
    atomic_size_t references;
    size_t bytes;
    tc_key key;
    uint64_t version;
    struct entry *next_in_bucket;
    TAILQ_ENTRY(entry) recency;
    _Alignas(16) uint8_t value[];
} entry;

struct tc_cache {
    pthread_mutex_t lock;
    size_t budget_bytes, used_bytes, bucket_count;
    entry **buckets;
    TAILQ_HEAD(, entry) oldest_first;
};

static entry *entry_of(const void *value)
{
    return (entry *)((const uint8_t *)value - offsetof(entry, value));
}

void *tc_cache_value_new(size_t len)
{
    entry *made = calloc(1, sizeof *made + len);
    if (made == NULL) {
        return NULL;
    }
    made->references = 1;
    made->bytes = sizeof *made + len;
    return made->value;
}

void tc_cache_value_release(const void *value)
{
    if (value != NULL && --entry_of(value)->references == 0) {
        free(entry_of(value));
    }
}

tc_status tc_cache_new(size_t budget_bytes, tc_cache **cache)
{
    TC_TRY(TC_NEW(*cache, 1));
    pthread_mutex_init(&(*cache)->lock, NULL);
    TAILQ_INIT(&(*cache)->oldest_first);
    (*cache)->budget_bytes = budget_bytes;
    (*cache)->bucket_count = budget_bytes / BYTES_PER_BUCKET + 1;
    tc_status status = TC_NEW((*cache)->buckets, (*cache)->bucket_count);
    if (status != TC_OK) {
        tc_cache_free(*cache);
        *cache = NULL;
    }
    return status;
}

static entry **link_to(tc_cache *cache, const tc_key *key)
{
    entry **link = &cache->buckets[tc_map_hash(tc_key_view(key)) % cache->bucket_count];
    while (*link != NULL && !tc_bytes_equal(tc_key_view(&(*link)->key), tc_key_view(key))) {
        link = &(*link)->next_in_bucket;
    }
    return link;
}

static void evict(tc_cache *cache, entry *victim)
{
    *link_to(cache, &victim->key) = victim->next_in_bucket;
    TAILQ_REMOVE(&cache->oldest_first, victim, recency);
    cache->used_bytes -= victim->bytes;
    tc_cache_value_release(victim->value);
}

static void shrink_to(tc_cache *cache, size_t bytes)
{
    for (entry *oldest = TAILQ_FIRST(&cache->oldest_first); oldest && cache->used_bytes > bytes;) {
        entry *next = TAILQ_NEXT(oldest, recency);
        evict(cache, oldest);
        oldest = next;
    }
}

void tc_cache_clear(tc_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    shrink_to(cache, 0);
    pthread_mutex_unlock(&cache->lock);
}

void tc_cache_free(tc_cache *cache)
{
    if (cache != NULL) {
        tc_cache_clear(cache);
        pthread_mutex_destroy(&cache->lock);
        free((void *)cache->buckets);
        free(cache);
    }
}

size_t tc_cache_used_bytes(tc_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    size_t used = cache->used_bytes;
    pthread_mutex_unlock(&cache->lock);
    return used;
}

void tc_cache_put(tc_cache *cache, const tc_key *key, uint64_t version, const void *value)
{
    entry *offered = entry_of(value);
    pthread_mutex_lock(&cache->lock);
    entry *present = *link_to(cache, key);
    if (offered->bytes <= cache->budget_bytes && (present == NULL || present->version < version)) {
        if (present != NULL) {
            evict(cache, present);
        }
        shrink_to(cache, cache->budget_bytes - offered->bytes);
        offered->references++;
        offered->key = *key;
        offered->version = version;
        *link_to(cache, key) = offered;
        TAILQ_INSERT_TAIL(&cache->oldest_first, offered, recency);
        cache->used_bytes += offered->bytes;
    }
    pthread_mutex_unlock(&cache->lock);
}

const void *tc_cache_get(tc_cache *cache, const tc_key *key, uint64_t version)
{
    const void *value = NULL;
    pthread_mutex_lock(&cache->lock);
    entry *found = *link_to(cache, key);
    if (found != NULL && found->version == version) {
        found->references++;
        TAILQ_REMOVE(&cache->oldest_first, found, recency);
        TAILQ_INSERT_TAIL(&cache->oldest_first, found, recency);
        value = found->value;
    }
    pthread_mutex_unlock(&cache->lock);
    return value;
}
