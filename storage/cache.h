/* cache: immutable values under a byte budget, least recently used first out.
 *
 * An entry carries the stream version at which its content last changed, and is found only by a
 * reader that names that version. So nothing is ever invalidated, and a reader of any snapshot
 * gets exactly that snapshot's bytes or a miss. */
#ifndef TC_STORAGE_CACHE_H
#define TC_STORAGE_CACHE_H

#include "storage/layout.h"

typedef struct tc_cache tc_cache;

TC_MUST_CHECK tc_status tc_cache_new(size_t budget_bytes, tc_cache **cache);
void tc_cache_free(tc_cache *cache);
void tc_cache_clear(tc_cache *cache);
size_t tc_cache_used_bytes(tc_cache *cache);

/* Room for a value, aligned for any type, or NULL. Values are counted references. */
void *tc_cache_value_new(size_t len);
void tc_cache_value_release(const void *value);

/* Offers a filled value, replacing one of an earlier version. The caller keeps its reference. */
void tc_cache_put(tc_cache *cache, const tc_key *key, uint64_t version, const void *value);

/* A new reference, or NULL. */
const void *tc_cache_get(tc_cache *cache, const tc_key *key, uint64_t version);

#endif
