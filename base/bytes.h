/* bytes: borrowed byte strings, and the buffer that every format is written through.
 *
 * Fixed-width integers are little-endian, varints are LEB128, signed varints are zigzagged, and a
 * blob is a varint length and its bytes. */
#ifndef TC_BASE_BYTES_H
#define TC_BASE_BYTES_H

#include "base/status.h"

#include <string.h>

/* TC_DEVICE is defined in the build for microcontrollers, which has no heap and only writes. */
#ifndef TC_DEVICE
#include <endian.h>
#elif __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define htole64(value) (value)
#define le64toh(value) (value)
#endif

typedef struct {
    const uint8_t *data;
    size_t len;
} tc_bytes;

/* A zeroed buffer is empty. After a failed allocation it ignores writes, so an encoder checks
 * once, with tc_buf_status. */
typedef struct {
    uint8_t *data;
    size_t len, capacity;
    bool failed;
    bool secret; /* wipe the bytes whenever they move or are freed */
} tc_buf;

/* The bytes of an object without padding. */
#define TC_BYTES_OF(object) tc_bytes_at(&(object), sizeof(object))

static inline tc_bytes tc_bytes_at(const void *data, size_t len)
{
    return (tc_bytes){data, len};
}

static inline tc_bytes tc_bytes_text(const char *text)
{
    return tc_bytes_at(text, strlen(text));
}

static inline bool tc_bytes_equal(tc_bytes a, tc_bytes b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static inline bool tc_bytes_start_with(tc_bytes bytes, const char *start)
{
    return bytes.len >= strlen(start) && memcmp(bytes.data, start, strlen(start)) == 0;
}

static inline uint64_t tc_load_u64(const uint8_t *from)
{
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return le64toh(value);
}

static inline void tc_store_u64(uint8_t *to, uint64_t value)
{
    value = htole64(value);
    memcpy(to, &value, sizeof value);
}

static inline uint64_t tc_zigzag(int64_t value)
{
    return ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t tc_unzigzag(uint64_t value)
{
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

static inline tc_bytes tc_buf_view(const tc_buf *buf)
{
    return tc_bytes_at(buf->data, buf->len);
}

static inline TC_MUST_CHECK tc_status tc_buf_status(const tc_buf *buf)
{
    return buf->failed ? TC_NO_MEMORY() : TC_OK;
}

/* Appends `len` bytes for the caller to fill, or returns NULL. */
uint8_t *tc_buf_extend(tc_buf *buf, size_t len);
void tc_buf_put(tc_buf *buf, tc_bytes bytes);
void tc_buf_u8(tc_buf *buf, uint8_t value);
void tc_buf_u64(tc_buf *buf, uint64_t value);
void tc_buf_varint(tc_buf *buf, uint64_t value);
void tc_buf_svarint(tc_buf *buf, int64_t value);
void tc_buf_blob(tc_buf *buf, tc_bytes bytes);
void tc_buf_printf(tc_buf *buf, const char *format, ...) TC_PRINTF(2);

/* The contents with a NUL after them, which `len` does not count. Empty after a failure. */
const char *tc_buf_text(tc_buf *buf);
void tc_buf_free(tc_buf *buf);

/* Zeroes memory in a way that the compiler cannot drop. */
void tc_wipe(void *data, size_t len);
#define TC_WIPE(object) tc_wipe(&(object), sizeof(object))

/* A NUL-terminated copy, for free(). */
TC_MUST_CHECK tc_status tc_text_copy(tc_bytes text, char **copy);

#endif
