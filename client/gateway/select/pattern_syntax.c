#include "client/gateway/select/pattern_syntax.h"

#include "base/text_cursor.h"

static bool is_one_of(int c, const char *set)
{
    return c > 0 && strchr(set, c) != NULL;
}

static bool starts_with(const tc_cursor *in, const char *text)
{
    return in->rest.len >= strlen(text) && memcmp(in->rest.data, text, strlen(text)) == 0;
}

/* Copies up to the end of the next `text`, or all that is left. */
static void copy_through(tc_cursor *in, const char *text, tc_buf *out)
{
    const uint8_t *found = memmem(in->rest.data, in->rest.len, text, strlen(text));
    tc_buf_put(out,
               tc_cursor_take(in, found != NULL ? (size_t)(found - in->rest.data) + strlen(text)
                                                : in->rest.len));
}

static tc_status unsupported(const char *what)
{
    return TC_FAIL(TC_ERR_INVALID, "RE2's syntax has no %s", what);
}

/* After a backslash. Sets `is_set` for one that stands for several characters. */
static tc_status rewrite_escape(tc_cursor *in, bool in_class, bool *is_set, tc_buf *out)
{
    int c = tc_text_peek(in);
    tc_bytes letter = tc_cursor_take(in, c >= 0);
    *is_set = is_one_of(c, "dDsSwWpP");
    if ((tc_is_letter(c) &&
         !is_one_of(c, in_class ? "afnrtvxdDsSwWpP" : "afnrtvxdDsSwWpPAbBzQE")) ||
        is_one_of(c, "89") ||
        (is_one_of(c, "1234567") && !is_one_of(tc_text_peek(in), "01234567"))) {
        return unsupported(tc_is_digit(c) ? "backreferences" : "such escape");
    }
    /* PCRE2's \s has a vertical tab, and its \v is a set. */
    const char *other = c == 'v'   ? "\\x0b"
                        : c == 's' ? (in_class ? "\\t\\n\\f\\r " : "[\\t\\n\\f\\r ]")
                        : c == 'S' ? (in_class ? "\\S\\x0b" : "[\\S\\x0b]")
                                   : NULL;
    tc_buf_put(out, tc_bytes_text(other != NULL ? other : "\\"));
    tc_buf_put(out, other != NULL ? (tc_bytes){0} : letter);
    if (c == 'Q' || (is_one_of(c, "pPx") && tc_text_peek(in) == '{')) {
        copy_through(in, c == 'Q' ? "\\E" : "}", out);
    } else if (is_one_of(c, "pP")) {
        tc_buf_put(out, tc_cursor_take(in, in->rest.len > 0));
    }
    return TC_OK;
}

/* After its bracket. In RE2 a hyphen after a set is itself, and so is a bracket that starts no
 * named class. */
static tc_status rewrite_class(tc_cursor *in, tc_buf *out)
{
    tc_buf_put(out, tc_bytes_text(tc_text_accept(in, '^') ? "[^" : "["));
    bool after_set = false;
    for (bool is_first = true; in->rest.len > 0 && (is_first || tc_text_peek(in) != ']');
         is_first = false) {
        int c = tc_text_peek(in);
        if (tc_text_accept(in, '\\')) {
            TC_TRY(rewrite_escape(in, true, &after_set, out));
        } else if (starts_with(in, "[:") &&
                   memmem(in->rest.data + 2, in->rest.len - 2, ":]", 2) != NULL) {
            copy_through(in, ":]", out);
            after_set = true;
        } else {
            tc_buf_put(out,
                       tc_bytes_text(is_one_of(c, "[]:.=") || (c == '-' && after_set) ? "\\" : ""));
            tc_buf_put(out, tc_cursor_take(in, 1));
            after_set = false;
        }
    }
    tc_buf_put(out, tc_cursor_take(in, in->rest.len > 0));
    return TC_OK;
}

static bool is_assertion(const tc_cursor *in)
{
    return is_one_of(tc_text_peek(in), "^$") ||
           (in->rest.len > 1 && in->rest.data[0] == '\\' && is_one_of(in->rest.data[1], "AbBz"));
}

tc_status tc_pattern_syntax_rewrite(tc_bytes re2, tc_buf *out)
{
    for (tc_cursor in = tc_cursor_over(re2); in.rest.len > 0;) {
        if (is_assertion(&in)) {
            /* RE2 lets one be repeated. */
            tc_bytes assertion = tc_cursor_take(&in, tc_text_peek(&in) == '\\' ? 2 : 1);
            bool repeats = is_one_of(tc_text_peek(&in), "*+?{");
            tc_buf_printf(out, repeats ? "(?:%.*s)" : "%.*s", (int)assertion.len,
                          (const char *)assertion.data);
        } else if (tc_text_accept(&in, '\\')) {
            TC_TRY(rewrite_escape(&in, false, &(bool){false}, out));
        } else if (tc_text_accept(&in, '[')) {
            TC_TRY(rewrite_class(&in, out));
        } else if (starts_with(&in, "(*") || starts_with(&in, "(?<=") || starts_with(&in, "(?<!") ||
                   (starts_with(&in, "(?") && !starts_with(&in, "(?P<") &&
                    !(in.rest.len > 2 && is_one_of(in.rest.data[2], "imsU-:<)")))) {
            return unsupported("lookaround, nor other such groups");
        } else {
            /* In RE2 "{,3}" is no repetition, and later releases of PCRE2 take it for one. */
            tc_buf_put(out, tc_bytes_text(starts_with(&in, "{,") ? "\\" : ""));
            tc_buf_put(out, tc_cursor_take(&in, 1));
        }
    }
    return tc_buf_status(out);
}
