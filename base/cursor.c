#include "base/cursor.h"

tc_bytes tc_cursor_take(tc_cursor *cursor, size_t len)
{
    if (!tc_cursor_require(cursor, len <= cursor->rest.len) || len == 0) {
        return tc_bytes_text("");
    }
    tc_bytes taken = tc_bytes_at(cursor->rest.data, len);
    cursor->rest.data += len;
    cursor->rest.len -= len;
    return taken;
}

void tc_cursor_copy(tc_cursor *cursor, void *to, size_t len)
{
    tc_bytes taken = tc_cursor_take(cursor, len);
    if (cursor->failed) {
        memset(to, 0, len);
    } else {
        memcpy(to, taken.data, len);
    }
}

uint8_t tc_cursor_u8(tc_cursor *cursor)
{
    return tc_cursor_take(cursor, 1).data[0];
}

uint64_t tc_cursor_u64(tc_cursor *cursor)
{
    uint64_t value;
    TC_CURSOR_INTO(cursor, value);
    return le64toh(value);
}

uint64_t tc_cursor_big_endian(tc_cursor *cursor, size_t len)
{
    uint64_t value = 0;
    for (size_t i = 0; i < len; i++) {
        value = value << 8 | tc_cursor_u8(cursor);
    }
    return value;
}

uint64_t tc_cursor_varint(tc_cursor *cursor, uint64_t max)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = tc_cursor_u8(cursor);
        if (!tc_cursor_require(cursor, (shift < 63 || byte <= 1) && (shift == 0 || byte != 0))) {
            return 0;
        }
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return tc_cursor_require(cursor, value <= max) ? value : 0;
        }
    }
}

int64_t tc_cursor_svarint(tc_cursor *cursor, int64_t min, int64_t max)
{
    int64_t value = tc_unzigzag(tc_cursor_varint(cursor, UINT64_MAX));
    return tc_cursor_require(cursor, value >= min && value <= max) ? value : 0;
}

tc_bytes tc_cursor_blob(tc_cursor *cursor)
{
    return tc_cursor_take(cursor, tc_cursor_varint(cursor, cursor->rest.len));
}
