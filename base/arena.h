/* arena: many allocations that are freed together. A zeroed arena is empty. */
#ifndef TC_BASE_ARENA_H
#define TC_BASE_ARENA_H

#include "base/bytes.h"

typedef struct {
    struct tc_arena_block *blocks;
    size_t used_bytes;
    size_t limit_bytes; /* allocations fail past this; 0 for no limit */
} tc_arena;

/* Zeroed memory, or NULL. */
void *tc_arena_alloc(tc_arena *arena, size_t count, size_t item_bytes);

/* Points `pointer` at `count` zeroed objects. Evaluates to a tc_status. */
#define TC_ARENA_NEW(arena, pointer, count)                                                        \
    (((pointer) = tc_arena_alloc(arena, count, sizeof *(pointer))) != NULL ? TC_OK : TC_NO_MEMORY())

/* Copies the bytes, with a NUL after them, and points `bytes` at the copy. */
TC_MUST_CHECK tc_status tc_arena_keep(tc_arena *arena, tc_bytes *bytes);

/* Bytes that are not zeroed, or NULL. */
void *tc_arena_take(tc_arena *arena, size_t len);

/* Frees everything. The arena can be used again. */
void tc_arena_free(tc_arena *arena);

#endif
