#include "client/gateway/core/body.h"

#include "client/formats/gunzip.h"

#include <snappy-c.h>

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

static tc_status add_plain(void *body, tc_bytes plain)
{
    return tc_body_add(body, plain);
}

tc_status tc_body_gunzip(tc_body *body)
{
    tc_body plain = {.held_bytes = body->held_bytes};
    tc_gunzip *gunzip;
    tc_status status = tc_gunzip_new("the body", add_plain, &plain, &gunzip);
    TC_THEN(status, tc_gunzip_add(gunzip, tc_buf_view(&body->bytes)));
    TC_THEN(status, tc_gunzip_finish(gunzip));
    tc_gunzip_free(gunzip);
    return replace(body, &plain, status);
}

tc_status tc_body_unsnappy(tc_body *body)
{
    const char *packed = body->bytes.len > 0 ? (const char *)body->bytes.data : "";
    tc_body plain = {.held_bytes = body->held_bytes};
    size_t len;
    uint8_t none, *to = &none;
    bool sound = snappy_uncompressed_length(packed, body->bytes.len, &len) == SNAPPY_OK;
    if (sound && len > 0) {
        TC_TRY(extend(&plain, len, &to));
    }
    sound = sound && snappy_uncompress(packed, body->bytes.len, (char *)to, &len) == SNAPPY_OK;
    return replace(body, &plain,
                   sound ? TC_OK
                         : TC_FAIL(TC_ERR_INVALID, "the body is not in Snappy's block format"));
}
