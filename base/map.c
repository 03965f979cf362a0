#include "base/map.h"

#include <pthread.h>
#include <sodium.h>

static uint8_t hash_key[crypto_shorthash_KEYBYTES];

static void draw_key(void)
{
    randombytes_buf(hash_key, sizeof hash_key);
}

uint64_t tc_map_hash(tc_bytes key)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint8_t hash[crypto_shorthash_BYTES];
    pthread_once(&once, draw_key);
    crypto_shorthash(hash, key.len > 0 ? key.data : hash_key, key.len, hash_key);
    return tc_load_u64(hash);
}

static uint32_t *slot_of(const tc_map *map, tc_bytes key)
{
    for (size_t at = tc_map_hash(key);; at++) {
        uint32_t *slot = &map->slots[at & (map->slot_count - 1)];
        if (*slot == 0 || tc_bytes_equal(map->keys.items[*slot - 1], key)) {
            return slot;
        }
    }
}

size_t tc_map_find(const tc_map *map, tc_bytes key)
{
    uint32_t slot = map->slots != NULL ? *slot_of(map, key) : 0;
    return slot != 0 ? slot - 1 : TC_MAP_MISSING;
}

size_t tc_map_find_after(const tc_map *map, tc_bytes key, size_t previous)
{
    if (previous < map->keys.count) {
        size_t next = previous + 1 < map->keys.count ? previous + 1 : 0;
        if (tc_bytes_equal(map->keys.items[next], key)) {
            return next;
        }
        if (tc_bytes_equal(map->keys.items[previous], key)) {
            return previous;
        }
    }
    return tc_map_find(map, key);
}

static tc_status grow(tc_map *map)
{
    size_t slot_count = 8;
    while (slot_count <= map->keys.count * 2) {
        slot_count *= 2;
    }
    uint32_t *slots;
    TC_TRY(TC_NEW(slots, slot_count));
    free(map->slots);
    map->slots = slots;
    map->slot_count = slot_count;
    for (size_t i = 0; i < map->keys.count; i++) {
        *slot_of(map, map->keys.items[i]) = (uint32_t)i + 1;
    }
    return TC_OK;
}

tc_status tc_map_add(tc_map *map, tc_bytes key, size_t *number)
{
    if (map->keys.count * 2 >= map->slot_count) {
        TC_TRY(grow(map));
    }
    uint32_t *slot = slot_of(map, key);
    if (*slot == 0) {
        TC_TRY(tc_arena_keep(&map->arena, &key));
        TC_TRY(TC_PUSH(&map->keys, key));
        *slot = (uint32_t)map->keys.count;
    }
    *number = *slot - 1;
    return TC_OK;
}

tc_status tc_map_append(tc_map *map, tc_bytes key, size_t *number)
{
    *number = map->keys.count;
    TC_TRY(tc_arena_keep(&map->arena, &key));
    return TC_PUSH(&map->keys, key);
}

void tc_map_free(tc_map *map)
{
    TC_VEC_FREE(&map->keys);
    free(map->slots);
    tc_arena_free(&map->arena);
    *map = (tc_map){0};
}
