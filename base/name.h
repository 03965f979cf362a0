/* name: stream names, NAME[,KEY=VALUE...], and patterns over them.
 *
 * A backslash escapes comma, equals, space, slash, asterisk and itself. The canonical form, from
 * which a stream's id is made, has its labels sorted by key and all of those escaped, except for
 * slashes in labels. */
#ifndef TC_BASE_NAME_H
#define TC_BASE_NAME_H

#include "base/bytes.h"

#define TC_MAX_NAME_BYTES 65536

/* Of a name in a table or of format 1, of a new name for a stream, and of a pattern with a
 * wildcard. */
#define TC_MAX_SHORT_NAME_BYTES 4096

#define TC_MAX_COLUMN_NAME_BYTES 1024

/* TC_ERR_INVALID unless a column can have this name. */
TC_MUST_CHECK tc_status tc_name_check_column(tc_bytes name);

/* Likewise for its unit, which may be empty. */
TC_MUST_CHECK tc_status tc_name_check_unit(tc_bytes unit);

/* Appends plain text as part of a name, or of a label's key or value. */
void tc_name_escape(tc_bytes text, bool in_label, tc_buf *out);

/* Where the name proper starts: after OWNER/, if a slash comes before the first comma. */
const char *tc_name_after_owner(const char *name);

/* Appends the canonical form, keeping any OWNER/ as it is. With `pattern`, unescaped asterisks are
 * kept as wildcards and the labels stay in the order given. */
TC_MUST_CHECK tc_status tc_name_canonical(const char *name, bool pattern, tc_buf *out);

/* A quick test that most names pass: it is ASCII, has no owner and no escape, and is canonical. */
bool tc_name_is_plain(tc_bytes name);

/* The first unescaped byte that is one of `set`, or the terminating NUL. The set holds only
 * characters that can be escaped. */
const char *tc_name_find(const char *name, const char *set);

/* Matches a canonical name against a canonical pattern. */
bool tc_name_matches(const char *pattern, const char *name);

/* Of the streams that the library keeps for itself. */
#define TC_RESERVED_PREFIX ".timecrypt"

static inline bool tc_name_is_reserved(const char *name)
{
    return strncmp(name, TC_RESERVED_PREFIX, strlen(TC_RESERVED_PREFIX)) == 0;
}

#endif
