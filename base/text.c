#include "base/text.h"

#include <stdlib.h>
#include <utf8proc.h>

int32_t tc_text_take_character(tc_bytes *text)
{
    int32_t code;
    utf8proc_ssize_t len = utf8proc_iterate(text->data, (utf8proc_ssize_t)text->len, &code);
    size_t taken = len > 0 ? (size_t)len : 1;
    *text = tc_bytes_at(text->data + taken, text->len - taken);
    return code;
}

bool tc_text_is_printable(tc_bytes text)
{
    while (text.len > 0 && text.data[0] >= ' ' && text.data[0] <= '~') {
        text = tc_bytes_at(text.data + 1, text.len - 1);
    }
    while (text.len > 0) {
        int32_t code = tc_text_take_character(&text);
        if (code < 0 || utf8proc_category(code) == UTF8PROC_CATEGORY_CC) {
            return false;
        }
    }
    return true;
}

size_t tc_text_width(tc_bytes text)
{
    size_t width = 0;
    while (text.len > 0) {
        int32_t code = tc_text_take_character(&text);
        width += code < 0 ? 1 : (size_t)utf8proc_charwidth(code);
    }
    return width;
}

size_t tc_text_cut(tc_bytes text, size_t len)
{
    for (tc_bytes rest = text;;) {
        size_t whole = text.len - rest.len;
        if (rest.len == 0) {
            return whole;
        }
        tc_text_take_character(&rest);
        if (text.len - rest.len > len) {
            return whole;
        }
    }
}

void tc_text_put_well_formed(tc_bytes text, tc_buf *out)
{
    const uint8_t *unwritten = text.data;
    while (text.len > 0) {
        if (tc_text_take_character(&text) < 0) {
            tc_buf_put(out, tc_bytes_at(unwritten, (size_t)(text.data - 1 - unwritten)));
            tc_buf_put(out, tc_bytes_text("\xef\xbf\xbd"));
            unwritten = text.data;
        }
    }
    tc_buf_put(out, tc_bytes_at(unwritten, (size_t)(text.data - unwritten)));
}

void tc_text_put_character(int32_t character, tc_buf *out)
{
    uint8_t bytes[4];
    tc_buf_put(out,
               tc_bytes_at(bytes, (size_t)utf8proc_encode_char(utf8proc_codepoint_valid(character)
                                                                   ? character
                                                                   : TC_REPLACEMENT_CHARACTER,
                                                               bytes)));
}

bool tc_text_is_well_formed(tc_bytes text)
{
    while (text.len > 0) {
        if (tc_text_take_character(&text) < 0) {
            return false;
        }
    }
    return true;
}

void tc_text_put_folded(tc_bytes text, tc_buf *out)
{
    utf8proc_uint8_t *folded = NULL;
    utf8proc_ssize_t len =
        utf8proc_map(text.data, (utf8proc_ssize_t)text.len, &folded,
                     UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_STRIPMARK);
    out->failed |= len == UTF8PROC_ERROR_NOMEM;
    tc_buf_put(out, tc_bytes_at(folded, len > 0 ? (size_t)len : 0));
    free(folded);
}
