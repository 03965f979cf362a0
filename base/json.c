#include "base/json.h"

#include "base/number.h"

/* The length of the printable character that starts the text, or 0. */
static size_t character_bytes(const char *text)
{
    uint8_t first = (uint8_t)text[0];
    size_t len = first < 0x80 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    return strnlen(text, len) == len && tc_text_is_printable(tc_bytes_at(text, len)) ? len : 0;
}

void tc_json_put_text(const char *text, tc_buf *out)
{
    tc_buf_u8(out, '"');
    while (*text != '\0') {
        size_t len = character_bytes(text);
        if (len == 0) {
            tc_buf_printf(out, "\\u%04x", (uint8_t)*text < 0x80 ? (unsigned)*text : 0xfffdU);
        } else if (*text == '"' || *text == '\\') {
            tc_buf_u8(out, '\\');
        }
        tc_buf_put(out, tc_bytes_at(text, len));
        text += TC_MAX(len, (size_t)1);
    }
    tc_buf_u8(out, '"');
}

void tc_json_put_value(tc_value value, tc_buf *out)
{
    char text[TC_TEXT_BYTES];
    tc_buf_put(out, isfinite(tc_value_to_double(value))
                        ? tc_bytes_at(text, tc_value_format_plain(value, text))
                        : tc_bytes_text("null"));
}
