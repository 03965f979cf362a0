/* cursor: the bounds-checked reader that every byte from outside passes through.
 *
 * A failed read yields zeros and fails all later ones, so a decoder checks once, at its end. */
#ifndef TC_BASE_CURSOR_H
#define TC_BASE_CURSOR_H

#include "base/bytes.h"

typedef struct {
    tc_bytes rest;
    bool failed;
} tc_cursor;

static inline tc_cursor tc_cursor_over(tc_bytes bytes)
{
    return (tc_cursor){bytes, false};
}

/* Whether every read succeeded and no byte is left. */
static inline bool tc_cursor_done(const tc_cursor *cursor)
{
    return !cursor->failed && cursor->rest.len == 0;
}

/* Fails the cursor unless the condition holds. Returns whether it is still good. */
static inline bool tc_cursor_require(tc_cursor *cursor, bool condition)
{
    if (!condition) {
        cursor->failed = true;
        cursor->rest.len = 0;
    }
    return !cursor->failed;
}

tc_bytes tc_cursor_take(tc_cursor *cursor, size_t len);
void tc_cursor_copy(tc_cursor *cursor, void *to, size_t len);
#define TC_CURSOR_INTO(cursor, object) tc_cursor_copy(cursor, &(object), sizeof(object))
uint8_t tc_cursor_u8(tc_cursor *cursor);
uint64_t tc_cursor_u64(tc_cursor *cursor);
uint64_t tc_cursor_big_endian(tc_cursor *cursor, size_t len);

uint64_t tc_cursor_long_varint(tc_cursor *cursor, uint64_t max);

/* Accepts only the shortest encoding of a value up to `max`. */
static inline uint64_t tc_cursor_varint(tc_cursor *cursor, uint64_t max)
{
    if (cursor->rest.len == 0 || cursor->rest.data[0] >= 0x80 || cursor->rest.data[0] > max) {
        return tc_cursor_long_varint(cursor, max);
    }
    cursor->rest.len--;
    return *cursor->rest.data++;
}

int64_t tc_cursor_svarint(tc_cursor *cursor, int64_t min, int64_t max);
tc_bytes tc_cursor_blob(tc_cursor *cursor);

#endif
