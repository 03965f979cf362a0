/* map: numbers byte strings in order of arrival, so that values can live in a parallel array.
 * A zeroed map is empty. Keys are copied and never removed. */
#ifndef TC_BASE_MAP_H
#define TC_BASE_MAP_H

#include "base/arena.h"
#include "base/vec.h"

#define TC_MAP_MISSING SIZE_MAX

typedef struct {
    TC_VEC(tc_bytes) keys; /* each followed by a NUL */
    uint32_t *slots;       /* a key's number plus one, or zero */
    size_t slot_count;
    tc_arena arena;
} tc_map;

/* SipHash under a key that each process draws, so that nobody can choose names that collide. */
uint64_t tc_map_hash(tc_bytes key);

/* The key's number, or TC_MAP_MISSING. */
size_t tc_map_find(const tc_map *map, tc_bytes key);

/* The same, for keys that tend to repeat or to come round in their first order. It tries the number
 * `previous` and the next one before it pays for a hash. */
size_t tc_map_find_after(const tc_map *map, tc_bytes key, size_t previous);

/* The key's number, which is the former count of keys if it is new. */
TC_MUST_CHECK tc_status tc_map_add(tc_map *map, tc_bytes key, size_t *number);

static inline const char *tc_map_text(const tc_map *map, size_t number)
{
    return (const char *)map->keys.items[number].data;
}

void tc_map_free(tc_map *map);

/* Gives a key the next number without a search, for a caller that need not find it again. Finding
 * or adding it later may give any of its numbers, or a new one. */
TC_MUST_CHECK tc_status tc_map_append(tc_map *map, tc_bytes key, size_t *number);

#endif
