#include "storage/layout.h"

#include "base/cursor.h"

tc_key tc_key_with_bytes(tc_key key, tc_bytes bytes)
{
    TC_ASSERT(bytes.len <= sizeof key.bytes - key.len);
    memcpy(key.bytes + key.len, bytes.data, bytes.len);
    key.len += bytes.len;
    return key;
}

tc_key tc_key_with_number(tc_key key, uint64_t number, size_t len)
{
    uint64_t big = htobe64(number);
    return tc_key_with_bytes(key, tc_bytes_at((const uint8_t *)&big + sizeof big - len, len));
}

tc_key tc_key_stream(tc_key_kind kind, const tc_stream_id *stream)
{
    tc_family family = kind == TC_KIND_NODE     ? TC_INDEX
                       : kind == TC_KIND_RECORD ? TC_RECORDS
                       : kind == TC_KIND_CHUNK  ? TC_CHUNKS
                                                : TC_META;
    tc_key key = {family, 2, {stream->bytes[0], (uint8_t)kind}};
    return tc_key_with_bytes(key, TC_BYTES_OF(*stream));
}

tc_key tc_key_track(tc_key_kind kind, const tc_stream_id *stream, tc_track track)
{
    return tc_key_with_number(tc_key_stream(kind, stream), track.series << 16 | track.group, 4);
}

tc_key tc_key_user(uint8_t slot, const tc_public_key *user)
{
    return tc_key_with_bytes((tc_key){TC_META, 2, {slot, TC_KIND_USER}}, TC_BYTES_OF(*user));
}

tc_key tc_key_stream_user(const tc_stream_id *stream, const tc_public_key *user)
{
    return tc_key_with_bytes(tc_key_user(stream->bytes[0], user), TC_BYTES_OF(*stream));
}

tc_key tc_key_history(const tc_stream_id *stream, unsigned level, uint64_t index)
{
    return tc_key_at(tc_key_with_number(tc_key_stream(TC_KIND_HISTORY, stream), level, 1), index);
}

tc_key tc_key_block(const tc_stream_id *stream, int64_t window, uint64_t block)
{
    return tc_key_at(tc_key_at(tc_key_stream(TC_KIND_PIECE, stream), tc_position_of(window)),
                     block);
}

tc_key tc_key_local(const char *name)
{
    return tc_key_with_bytes((tc_key){.family = TC_LOCAL}, tc_bytes_text(name));
}

tc_key tc_key_after(tc_key prefix)
{
    /* The kind is never 0xff, so this stops there at the latest. */
    while (prefix.bytes[prefix.len - 1] == 0xff) {
        prefix.len--;
    }
    prefix.bytes[prefix.len - 1]++;
    return prefix;
}

uint64_t tc_key_last_number(tc_bytes key)
{
    tc_cursor in = tc_cursor_over(key);
    tc_cursor_take(&in, key.len - 8);
    return tc_cursor_big_endian(&in, 8);
}
