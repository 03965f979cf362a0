/* naming: between stream names and the databases, measurements and tags of the gateway's clients.
 *
 *   [OWNER/]DATABASE.MEASUREMENT[,key=value...]
 *
 * A stream that is named just DATABASE, as one from a CSV file may be, is that database's
 * measurement of the same name.
 *
 * No name has a control character. Where a series does, each of those, and each percent sign, is
 * written as %xx, and the stream has the further tag __escaped__=1. */
#ifndef TC_CLIENT_GATEWAY_CORE_NAMING_H
#define TC_CLIENT_GATEWAY_CORE_NAMING_H

#include "base/arena.h"

#define TC_ESCAPED_TAG "__escaped__"

typedef struct {
    const char *key, *value;
} tc_tag;

/* Without escapes. Tags are sorted by key. */
typedef struct {
    const char *measurement; /* NULL for a stream that is not in the database */
    tc_tag *tags;
    size_t tag_count;
} tc_series_name;

/* Makes `stem` the start of the names of a database's streams. A slash in `database` ends an owner.
 */
TC_MUST_CHECK tc_status tc_naming_stem(const char *database, tc_buf *stem);

/* Takes apart a canonical stream name. The parts live in the arena. */
TC_MUST_CHECK tc_status tc_naming_split(const char *stem, const char *name, tc_arena *arena,
                                        tc_series_name *series);

/* The database that a stream is listed under: its name up to the first dot. */
TC_MUST_CHECK tc_status tc_naming_database(const char *name, tc_arena *arena,
                                           const char **database);

/* The tag's value; empty if there is none. */
const char *tc_naming_tag(const tc_series_name *series, const char *key);

/* If the name that starts at this place in the buffer has control characters, escapes them. */
TC_MUST_CHECK tc_status tc_naming_escape_controls(size_t start, tc_buf *name);

#endif
