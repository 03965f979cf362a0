#include "base/hex.h"

static const char digits[] = "0123456789abcdef";

void tc_hex_format(tc_bytes bytes, char *text)
{
    for (size_t i = 0; i < bytes.len; i++) {
        *text++ = digits[bytes.data[i] >> 4];
        *text++ = digits[bytes.data[i] & 15];
    }
    *text = '\0';
}

void tc_hex_put(tc_bytes bytes, tc_buf *out)
{
    uint8_t *text = tc_buf_extend(out, 2 * bytes.len + 1);
    if (text != NULL) {
        tc_hex_format(bytes, (char *)text);
        out->len--;
    }
}

bool tc_hex_parse(tc_bytes text, void *bytes, size_t len)
{
    uint8_t *to = memset(bytes, 0, len);
    for (size_t i = 0; text.len == 2 * len && i < text.len; i++) {
        const char *digit = memchr(digits, text.data[i], sizeof digits - 1);
        if (digit == NULL) {
            return false;
        }
        to[i / 2] = (uint8_t)(to[i / 2] << 4 | (digit - digits));
    }
    return text.len == 2 * len;
}
