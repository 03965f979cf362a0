#include "base/name.h"

#include "base/limits.h"
#include "base/text.h"
#include "base/vec.h"
#include "timecrypt/values.h"

/* The characters that a backslash escapes. */
static const bool is_special[256] = {
    [','] = true, ['='] = true, [' '] = true, ['/'] = true, ['*'] = true, ['\\'] = true};

static bool is_escape(const char *at)
{
    return at[0] == '\\' && is_special[(uint8_t)at[1]];
}

tc_status tc_name_check_column(tc_bytes name)
{
    if (name.len == 0 || name.len > TC_MAX_COLUMN_NAME_BYTES || !tc_text_is_printable(name)) {
        return TC_FAIL(TC_ERR_INVALID,
                       "a column's name is 1 to %d bytes of UTF-8 without control characters",
                       TC_MAX_COLUMN_NAME_BYTES);
    }
    return TC_OK;
}

tc_status tc_name_check_unit(tc_bytes unit)
{
    return unit.len <= TC_MAX_UNIT_BYTES && tc_text_is_printable(unit)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID,
                         "a unit is at most %d bytes of UTF-8 without control characters",
                         TC_MAX_UNIT_BYTES);
}

const char *tc_name_find(const char *name, const char *set)
{
    for (;; name += is_escape(name) ? 2 : 1) {
        while (!is_special[(uint8_t)*name] && *name != '\0') {
            name++;
        }
        if (strchr(set, *name) != NULL) {
            return name;
        }
    }
}

void tc_name_escape(tc_bytes text, bool in_label, tc_buf *out)
{
    uint8_t *to = tc_buf_extend(out, 2 * text.len);
    for (size_t i = 0; to != NULL && i < text.len; i++) {
        uint8_t c = text.data[i];
        if (is_special[c] && !(in_label && c == '/')) {
            *to++ = '\\';
        }
        *to++ = c;
    }
    out->len = to != NULL ? (size_t)(to - out->data) : out->len;
}

static void put_part(const char *from, const char *to, bool in_label, tc_buf *out)
{
    for (; from < to; from++) {
        if (*from == '*') {
            tc_buf_u8(out, '*');
        } else {
            from += is_escape(from);
            tc_name_escape(tc_bytes_at(from, 1), in_label, out);
        }
    }
}

/* Orders "key=value" texts by their unescaped keys. */
static int compare_labels(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    for (;; a++, b++) {
        if (*a == '=' || *b == '=') {
            return (*b == '=') - (*a == '=');
        }
        a += is_escape(a);
        b += is_escape(b);
        if (*a != *b) {
            return TC_COMPARE((uint8_t)*a, (uint8_t)*b);
        }
    }
}

static tc_status bad_name(const char *name, const char *why)
{
    return TC_FAIL(TC_ERR_INVALID, "'%.200s' is not a stream name: %s", name, why);
}

static tc_status put_labels(const char *name, bool pattern, tc_buf *out)
{
    TC_VEC(const char *) labels = {0};
    tc_status status = TC_OK;
    for (const char *at = tc_name_find(name, ","); *at != '\0' && status == TC_OK;) {
        const char *key = at + 1, *equals = tc_name_find(key, ",=");
        at = tc_name_find(key, ",");
        status = pattern || (equals > key && equals + 1 < at)
                     ? TC_PUSH(&labels, key)
                     : bad_name(name, "a label is KEY=VALUE; write \\, for a comma");
    }
    if (status == TC_OK && !pattern) {
        TC_SORT(&labels, compare_labels);
    }
    for (size_t i = 0; i < labels.count && status == TC_OK; i++) {
        const char *key = labels.items[i], *equals = tc_name_find(key, ",=");
        if (!pattern && i > 0 && compare_labels(&labels.items[i - 1], &key) == 0) {
            status = bad_name(name, "two labels have the same key");
        }
        tc_buf_u8(out, ',');
        put_part(key, equals, true, out);
        if (*equals == '=') {
            tc_buf_u8(out, '=');
            put_part(equals + 1, tc_name_find(equals, ","), true, out);
        }
    }
    TC_VEC_FREE(&labels);
    return status;
}

const char *tc_name_after_owner(const char *name)
{
    const char *slash = tc_name_find(name, ",/");
    return *slash == '/' ? slash + 1 : name;
}

bool tc_name_is_plain(tc_bytes name)
{
    const uint8_t *key = NULL, *last_key = NULL, *value = NULL, *end = name.data + name.len;
    for (const uint8_t *at = name.data; at < end; at++) {
        if (*at <= ' ' || *at > '~') {
            return false;
        }
        if (!is_special[*at] || (*at == '/' && key != NULL)) {
            continue;
        }
        if (*at == ',' && (key == NULL ? at > name.data : value != NULL && at > value)) {
            last_key = key;
            key = at + 1;
            value = NULL;
        } else if (*at == '=' && key != NULL && value == NULL && at > key &&
                   (last_key == NULL || compare_labels(&last_key, &key) < 0)) {
            value = at + 1;
        } else {
            return false;
        }
    }
    return name.len > 0 && name.len <= TC_MAX_NAME_BYTES &&
           (key == NULL || (value != NULL && end > value));
}

tc_status tc_name_canonical(const char *name, bool pattern, tc_buf *out)
{
    size_t start = out->len, len = strnlen(name, TC_MAX_NAME_BYTES + 1);
    if (tc_name_is_plain(tc_bytes_at(name, len))) {
        tc_buf_put(out, tc_bytes_at(name, len));
    } else if (len <= TC_MAX_NAME_BYTES) {
        const char *stem = tc_name_after_owner(name), *stem_end = tc_name_find(stem, ",/");
        if (!tc_text_is_printable(tc_bytes_at(name, len))) {
            return bad_name(name, "it must be UTF-8 without control characters");
        }
        if (*stem_end == '/' || stem == name + 1) {
            return bad_name(name, "a slash separates an owner; write \\/ for a slash");
        }
        if (stem_end == stem) {
            return bad_name(name, "it is empty");
        }
        if (!pattern && *tc_name_find(name, "*") != '\0') {
            return bad_name(name, "* is a wildcard; write \\* for an asterisk");
        }
        tc_buf_put(out, tc_bytes_at(name, (size_t)(stem - name)));
        start = out->len;
        put_part(stem, stem_end, false, out);
        TC_TRY(put_labels(name, pattern, out));
    }
    if (len > TC_MAX_NAME_BYTES || out->len - start > TC_MAX_NAME_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "the stream name '%.40s...' is longer than %d bytes", name,
                       TC_MAX_NAME_BYTES);
    }
    if (len > TC_MAX_SHORT_NAME_BYTES && *tc_name_find(name, "*") != '\0') {
        return TC_FAIL(TC_ERR_LIMIT, "the pattern '%.40s...' is longer than %d bytes", name,
                       TC_MAX_SHORT_NAME_BYTES);
    }
    tc_buf_text(out);
    return tc_buf_status(out);
}

/* The next character, whether escaped or not. */
static char next_char(const char **at)
{
    *at += is_escape(*at);
    return *(*at)++;
}

bool tc_name_matches(const char *pattern, const char *name)
{
    const char *after_star = NULL, *resume = NULL;
    while (*name != '\0') {
        if (*pattern == '*') {
            after_star = ++pattern;
            resume = name;
            if (*pattern == '\0') {
                return true;
            }
        } else if (*pattern == '\0' || next_char(&pattern) != next_char(&name)) {
            if (after_star == NULL) {
                return false;
            }
            next_char(&resume);
            pattern = after_star;
            name = resume;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}
