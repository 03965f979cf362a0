/* format: the version with which every stored or exchanged format starts.
 *
 * A higher one than this release knows is TC_ERR_FORMAT, and is never taken for damage, which
 * would invite someone to delete good data. `what` names the data, as the subject of a sentence. */
#ifndef TC_BASE_FORMAT_H
#define TC_BASE_FORMAT_H

#include "base/cursor.h"

TC_MUST_CHECK tc_status tc_format_check(const char *what, uint64_t found, unsigned known);

/* Reads the version as one byte, for a decoder that takes each from 1 to `known` alike. A missing
 * one, or 0, only fails the cursor. */
TC_MUST_CHECK tc_status tc_format_read(tc_cursor *in, const char *what, unsigned known);

/* The same for a file that starts with a line such as "timecrypt contacts 1". */
TC_MUST_CHECK tc_status tc_format_read_line(tc_cursor *in, const char *what, const char *line);

#endif
