#include "client/gateway/core/naming.h"

#include "base/hex.h"
#include "base/name.h"
#include "base/text.h"
#include <stdlib.h>

enum {
    MAX_DATABASE_BYTES = 255
};

tc_status tc_naming_stem(const char *database, tc_buf *stem)
{
    const char *slash = strchr(database, '/'), *own = slash != NULL ? slash + 1 : database;
    if (own[0] == '\0' || slash == database || strlen(database) > MAX_DATABASE_BYTES ||
        !tc_text_is_printable(tc_bytes_text(database))) {
        return TC_FAIL(TC_ERR_INVALID,
                       "a database is NAME or OWNER/NAME, in 1 to %d bytes of UTF-8",
                       MAX_DATABASE_BYTES);
    }
    stem->len = 0;
    if (slash != NULL) {
        tc_name_escape(tc_bytes_at(database, (size_t)(slash - database)), false, stem);
        tc_buf_u8(stem, '/');
    }
    tc_name_escape(tc_bytes_text(own), false, stem);
    tc_buf_text(stem);
    return tc_buf_status(stem);
}

/* In a canonical name every backslash escapes something. */
static tc_status unescape(const char *from, const char *to, tc_arena *arena, const char **plain)
{
    char *copy;
    TC_TRY(TC_ARENA_NEW(arena, copy, (size_t)(to - from) + 1));
    *plain = copy;
    for (; from < to; from++) {
        from += *from == '\\' && from + 1 < to;
        *copy++ = *from;
    }
    return TC_OK;
}

/* The bytes of the control character that starts here; else 0. */
static size_t control_length(const uint8_t *at, const uint8_t *end)
{
    return *at < 0x20 || *at == 0x7f                                      ? 1
           : *at == 0xc2 && at + 1 < end && at[1] >= 0x80 && at[1] < 0xa0 ? 2
                                                                          : 0;
}

tc_status tc_naming_escape_controls(size_t start, tc_buf *name)
{
    TC_TRY(tc_buf_status(name));
    const uint8_t *end = name->data + name->len, *at = name->data + start;
    while (at < end && control_length(at, end) == 0) {
        at++;
    }
    if (at == end) {
        return TC_OK;
    }
    if (memchr(at, 0, (size_t)(end - at)) != NULL) {
        return TC_FAIL(TC_ERR_INVALID, "a label cannot have a NUL");
    }
    tc_buf escaped = {0};
    size_t left = 0;
    for (at = name->data + start; at < end; at++) {
        left = left > 1 ? left - 1 : control_length(at, end);
        tc_buf_printf(&escaped, left > 0 || *at == '%' ? "%%%02x" : "%c", *at);
    }
    name->len = start;
    tc_buf_printf(name, "%s," TC_ESCAPED_TAG "=1", tc_buf_text(&escaped));
    tc_status status = tc_buf_status(&escaped);
    tc_buf_free(&escaped);
    return TC_THEN(status, tc_buf_status(name));
}

/* In place, in the arena's copy. */
static void restore_controls(const char *text)
{
    char *to = (char *)text;
    for (const char *at = text; *at != '\0'; at++) {
        uint8_t byte;
        bool is_escape = at[0] == '%' && at[1] != '\0' &&
                         tc_hex_parse(tc_bytes_at(at + 1, 2), &byte, 1) && byte != 0;
        *to++ = (char)(is_escape ? byte : *at);
        at += is_escape ? 2 : 0;
    }
    *to = '\0';
}

static int compare_tags(const void *a, const void *b)
{
    return strcmp(((const tc_tag *)a)->key, ((const tc_tag *)b)->key);
}

static void restore_series(tc_series_name *series)
{
    size_t kept = 0;
    restore_controls(series->measurement);
    for (size_t i = 0; i < series->tag_count; i++) {
        if (strcmp(series->tags[i].key, TC_ESCAPED_TAG) != 0) {
            restore_controls(series->tags[i].key);
            restore_controls(series->tags[i].value);
            series->tags[kept++] = series->tags[i];
        }
    }
    series->tag_count = kept;
    qsort(series->tags, kept, sizeof *series->tags, compare_tags);
}

tc_status tc_naming_split(const char *stem, const char *name, tc_arena *arena,
                          tc_series_name *series)
{
    *series = (tc_series_name){0};
    const char *own = tc_name_after_owner(name), *labels = tc_name_find(name, ",");
    size_t len = strlen(stem);
    if (strncmp(name, stem, len) != 0 || name + len <= own ||
        (name + len != labels && (name[len] != '.' || name + len + 1 == labels))) {
        return TC_OK;
    }
    for (const char *at = labels; *at != '\0'; at = tc_name_find(at + 1, ",")) {
        series->tag_count++;
    }
    TC_TRY(TC_ARENA_NEW(arena, series->tags, series->tag_count));
    tc_tag *tag = series->tags;
    for (const char *at = labels; *at != '\0'; tag++) {
        const char *equals = tc_name_find(at + 1, "="), *end = tc_name_find(at + 1, ",");
        TC_TRY(unescape(at + 1, equals, arena, &tag->key));
        TC_TRY(unescape(equals + 1, end, arena, &tag->value));
        at = end;
    }
    TC_TRY(
        unescape(name + len == labels ? own : name + len + 1, labels, arena, &series->measurement));
    if (strcmp(tc_naming_tag(series, TC_ESCAPED_TAG), "1") == 0) {
        restore_series(series);
    }
    return TC_OK;
}

tc_status tc_naming_database(const char *name, tc_arena *arena, const char **database)
{
    const char *own = tc_name_after_owner(name), *labels = tc_name_find(own, ",");
    const char *dot = memchr(own + 1, '.', (size_t)(labels - own - 1));
    return unescape(name, dot != NULL && dot + 1 < labels ? dot : labels, arena, database);
}

const char *tc_naming_tag(const tc_series_name *series, const char *key)
{
    for (size_t i = 0; i < series->tag_count; i++) {
        if (strcmp(series->tags[i].key, key) == 0) {
            return series->tags[i].value;
        }
    }
    return "";
}
