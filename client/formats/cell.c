#include "client/formats/cell.h"

#include "base/number.h"

bool tc_cell_infinity(tc_bytes text, tc_value *value)
{
    tc_cursor in = tc_cursor_over(text);
    bool negative = tc_text_accept(&in, '-');
    if (!negative) {
        tc_text_accept(&in, '+');
    }
    *value = tc_value_double(negative ? -INFINITY : INFINITY);
    return tc_text_is(in.rest, "inf") || tc_text_is(in.rest, "infinity");
}

bool tc_cell_number_with_either_mark(tc_bytes text, tc_value *value)
{
    return tc_number_parse(text, '.', value) || tc_number_parse(text, ',', value);
}

tc_cell_kind tc_cell_value(tc_bytes text, char point, tc_value *value)
{
    static const char missing[] =
        "|na|n/a|#n/a|nan|-nan|null|none|nil|unavailable|unknown|?|\\n|<na>|"
        "missing|n.a.|n/d|n.v.|k.a.|#nv|no data|undefined|\u2013|\u2014";
    if (tc_number_parse(text, point, value)) {
        return TC_CELL_NUMBER;
    }
    size_t dashes = 0;
    while (dashes < text.len &&
           (text.data[dashes] == '-' || (dashes > 0 && text.data[dashes] == '.'))) {
        dashes++;
    }
    if (dashes == text.len ||
        (text.len <= strlen("unavailable") && tc_text_is_among(text, missing))) {
        return TC_CELL_MISSING;
    }
    if (tc_text_is(text, "true") || tc_text_is(text, "false")) {
        *value = tc_value_int(text.len == 4);
        return TC_CELL_NUMBER;
    }
    return tc_cell_infinity(text, value) ? TC_CELL_NUMBER : TC_CELL_TEXT;
}

static bool accept_text(tc_cursor *in, const char *text)
{
    size_t len = strlen(text);
    bool found = in->rest.len >= len && memcmp(in->rest.data, text, len) == 0;
    tc_cursor_take(in, found ? len : 0);
    return found;
}

static bool accept_group_mark(tc_cursor *in, char point)
{
    return tc_text_accept(in, point == '.' ? ',' : '.') || tc_text_accept(in, ' ') ||
           tc_text_accept(in, '\'') || accept_text(in, "\u00a0") || accept_text(in, "\u202f") ||
           accept_text(in, "\u2019");
}

bool tc_cell_typeset_number(tc_bytes text, char point, tc_value *value)
{
    uint8_t plain[64];
    if (text.len > sizeof plain) {
        return false;
    }
    size_t len = 0;
    tc_cursor in = tc_cursor_over(text);
    if (tc_text_accept(&in, '-') || accept_text(&in, "\u2212")) {
        plain[len++] = '-';
    }
    bool starts_with_zero = tc_text_peek(&in) == '0';
    for (bool first = true, more = true; more; first = false) {
        size_t digits = 0;
        for (; tc_is_digit(tc_text_peek(&in)); digits++) {
            plain[len++] = tc_cursor_u8(&in);
        }
        more = accept_group_mark(&in, point);
        if (first ? digits == 0 || (more && (digits > 3 || starts_with_zero)) : digits != 3) {
            return false;
        }
    }
    memcpy(plain + len, in.rest.data, in.rest.len);
    return tc_number_parse(tc_bytes_at(plain, len + in.rest.len), point, value);
}
