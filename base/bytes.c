#include "base/bytes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef TC_DEVICE

/* A buffer keeps the room that it was given. */
static bool grow(tc_buf *buf, size_t extra)
{
    (void)buf, (void)extra;
    return false;
}

#else

void tc_wipe(void *data, size_t len)
{
    if (data != NULL) {
        explicit_bzero(data, len);
    }
}

static bool grow(tc_buf *buf, size_t extra)
{
    if (extra > SIZE_MAX / 4 - buf->len) {
        return false;
    }
    size_t capacity = TC_MAX(TC_MAX(buf->len + extra, buf->capacity * 2), (size_t)128);
    uint8_t *data = buf->secret ? malloc(capacity) : realloc(buf->data, capacity);
    if (data == NULL) {
        return false;
    }
    if (buf->secret && buf->data != NULL) {
        memcpy(data, buf->data, buf->len);
        tc_wipe(buf->data, buf->capacity);
        free(buf->data);
    }
    buf->data = data;
    buf->capacity = capacity;
    return true;
}

#endif

uint8_t *tc_buf_extend(tc_buf *buf, size_t len)
{
    bool fits = buf->data != NULL && len <= buf->capacity - buf->len;
    if (buf->failed || (!fits && !grow(buf, len))) {
        buf->failed = true;
        return NULL;
    }
    buf->len += len;
    return buf->data + buf->len - len;
}

void tc_buf_put(tc_buf *buf, tc_bytes bytes)
{
    uint8_t *to = tc_buf_extend(buf, bytes.len);
    if (to != NULL && bytes.len > 0) {
        memcpy(to, bytes.data, bytes.len);
    }
}

void tc_buf_u8(tc_buf *buf, uint8_t value)
{
    uint8_t *to = tc_buf_extend(buf, 1);
    if (to != NULL) {
        *to = value;
    }
}

void tc_buf_u64(tc_buf *buf, uint64_t value)
{
    value = htole64(value);
    tc_buf_put(buf, TC_BYTES_OF(value));
}

void tc_buf_varint(tc_buf *buf, uint64_t value)
{
    uint8_t bytes[10];
    size_t len = 0;
    for (; value >= 0x80; value >>= 7) {
        bytes[len++] = (uint8_t)(value | 0x80);
    }
    bytes[len++] = (uint8_t)value;
    tc_buf_put(buf, tc_bytes_at(bytes, len));
}

void tc_buf_svarint(tc_buf *buf, int64_t value)
{
    tc_buf_varint(buf, tc_zigzag(value));
}

void tc_buf_blob(tc_buf *buf, tc_bytes bytes)
{
    tc_buf_varint(buf, bytes.len);
    tc_buf_put(buf, bytes);
}

#ifndef TC_DEVICE

void tc_buf_printf(tc_buf *buf, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int len = vasprintf(&text, format, args);
    va_end(args);
    if (len < 0) {
        buf->failed = true;
        return;
    }
    tc_buf_put(buf, tc_bytes_at(text, (size_t)len));
    free(text);
}

const char *tc_buf_text(tc_buf *buf)
{
    tc_buf_u8(buf, 0);
    if (buf->failed) {
        return "";
    }
    buf->len--;
    return (const char *)buf->data;
}

void tc_buf_free(tc_buf *buf)
{
    if (buf->secret) {
        tc_wipe(buf->data, buf->capacity);
    }
    free(buf->data);
    *buf = (tc_buf){.secret = buf->secret};
}

tc_status tc_text_copy(tc_bytes text, char **copy)
{
    *copy = strndup(text.len > 0 ? (const char *)text.data : "", text.len);
    return *copy != NULL ? TC_OK : TC_NO_MEMORY();
}

#endif
