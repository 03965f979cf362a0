#include "client/gateway/body.h"

#define ZLIB_CONST
#include <snappy-c.h>
#include <zlib.h>

tc_status tc_body_check_length(uint64_t len)
{
    return len <= TC_BODY_MAX_BYTES
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT, "a body has at most %zu MiB, also when it is decompressed",
                         TC_BODY_MAX_BYTES >> 20);
}

static tc_status extend(tc_body *body, size_t len, uint8_t **to)
{
    TC_TRY(tc_body_check_length((uint64_t)body->bytes.len + len));
    bool has_room = atomic_fetch_add(body->held_bytes, len) + len <= TC_BODY_MAX_HELD_BYTES;
    *to = has_room ? tc_buf_extend(&body->bytes, len) : NULL;
    if (*to != NULL) {
        return TC_OK;
    }
    *body->held_bytes -= len;
    return has_room ? TC_NO_MEMORY()
                    : TC_FAIL(TC_ERR_UNAVAILABLE, "the gateway holds too many requests; try again");
}

tc_status tc_body_add(tc_body *body, tc_bytes bytes)
{
    uint8_t *to;
    if (bytes.len > 0) {
        TC_TRY(extend(body, bytes.len, &to));
        memcpy(to, bytes.data, bytes.len);
    }
    return TC_OK;
}

void tc_body_free(tc_body *body)
{
    *body->held_bytes -= body->bytes.len;
    tc_buf_free(&body->bytes);
    body->bytes = (tc_buf){0};
}

static tc_status replace(tc_body *body, tc_body *plain, tc_status status)
{
    tc_body_free(body);
    *body = *plain;
    return status;
}

tc_status tc_body_gunzip(tc_body *body)
{
    z_stream z = {.next_in = body->bytes.data, .avail_in = (uInt)body->bytes.len};
    if (inflateInit2(&z, MAX_WBITS + 16) != Z_OK) {
        return TC_NO_MEMORY();
    }
    tc_body plain = {.held_bytes = body->held_bytes};
    tc_status status = TC_OK;
    /* Members may follow one another. */
    for (int result = Z_STREAM_END; status == TC_OK && (result == Z_OK || z.avail_in > 0);) {
        uint8_t piece[32 << 10];
        z.next_out = piece;
        z.avail_out = sizeof piece;
        result = result == Z_STREAM_END ? inflateReset(&z) : result;
        result = result == Z_OK ? inflate(&z, Z_NO_FLUSH) : result;
        status = result == Z_OK || result == Z_STREAM_END
                     ? tc_body_add(&plain, tc_bytes_at(piece, sizeof piece - z.avail_out))
                     : TC_FAIL(TC_ERR_INVALID, "the body is not whole gzip: %s",
                               z.msg != NULL ? z.msg : "it is cut short");
    }
    inflateEnd(&z);
    return replace(body, &plain, status);
}

tc_status tc_body_unsnappy(tc_body *body)
{
    const char *packed = body->bytes.len > 0 ? (const char *)body->bytes.data : "";
    tc_body plain = {.held_bytes = body->held_bytes};
    size_t len;
    uint8_t none, *to = &none;
    bool sound = snappy_uncompressed_length(packed, body->bytes.len, &len) == SNAPPY_OK;
    TC_TRY(sound && len > 0 ? extend(&plain, len, &to) : TC_OK);
    sound = sound && snappy_uncompress(packed, body->bytes.len, (char *)to, &len) == SNAPPY_OK;
    return replace(body, &plain,
                   sound ? TC_OK
                         : TC_FAIL(TC_ERR_INVALID, "the body is not in Snappy's block format"));
}
