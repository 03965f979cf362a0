#include "base/arena.h"

#include <stdlib.h>

enum {
    ALIGNMENT = 16,
    SMALLEST_BLOCK_BYTES = 512,
    LARGEST_BLOCK_BYTES = 1 << 20
};

struct tc_arena_block {
    struct tc_arena_block *next;
    size_t used, capacity;
    _Alignas(ALIGNMENT) uint8_t data[];
};

void *tc_arena_take(tc_arena *arena, size_t len)
{
    if (len > SIZE_MAX / 2) {
        return NULL;
    }
    len = (len + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (arena->limit_bytes != 0 && len > arena->limit_bytes - arena->used_bytes) {
        return NULL;
    }
    struct tc_arena_block *block = arena->blocks;
    if (block == NULL || len > block->capacity - block->used) {
        size_t usual = TC_MIN(arena->used_bytes + SMALLEST_BLOCK_BYTES, LARGEST_BLOCK_BYTES);
        size_t capacity = TC_MAX(len, usual);
        block = malloc(sizeof *block + capacity);
        if (block == NULL) {
            return NULL;
        }
        *block = (struct tc_arena_block){.next = arena->blocks, .capacity = capacity};
        arena->blocks = block;
    }
    arena->used_bytes += len;
    block->used += len;
    return block->data + block->used - len;
}

void *tc_arena_alloc(tc_arena *arena, size_t count, size_t item_bytes)
{
    size_t len;
    void *data = __builtin_mul_overflow(count, item_bytes, &len) ? NULL : tc_arena_take(arena, len);
    return data != NULL ? memset(data, 0, len) : NULL;
}

tc_status tc_arena_keep(tc_arena *arena, tc_bytes *bytes)
{
    if (bytes->len == 0) {
        *bytes = tc_bytes_text("");
        return TC_OK;
    }
    uint8_t *copy = tc_arena_take(arena, bytes->len + 1);
    if (copy == NULL) {
        return TC_NO_MEMORY();
    }
    memcpy(copy, bytes->data, bytes->len);
    copy[bytes->len] = 0;
    bytes->data = copy;
    return TC_OK;
}

void tc_arena_free(tc_arena *arena)
{
    while (arena->blocks != NULL) {
        struct tc_arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    arena->used_bytes = 0;
}
