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

uint64_t tc_cursor_long_varint(tc_cursor *cursor, uint64_t max)
{
    uint64_t value = 0;
    for (unsigned len = 0; len < cursor->rest.len; len++) {
        uint8_t byte = cursor->rest.data[len];
        if ((len == 9 && byte > 1) || (len > 0 && byte == 0)) {
            break;
        }
        value |= (uint64_t)(byte & 0x7f) << 7 * len;
        if (byte < 0x80) {
            cursor->rest = tc_bytes_at(cursor->rest.data + len + 1, cursor->rest.len - len - 1);
            return tc_cursor_require(cursor, value <= max) ? value : 0;
        }
    }
    tc_cursor_require(cursor, false);
    return 0;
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
