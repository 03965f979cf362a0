#include "client/gateway/core/naming.h"

#include "base/name.h"
#include "base/text.h"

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
    return unescape(name + len == labels ? own : name + len + 1, labels, arena,
                    &series->measurement);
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
