#include "base/format.h"

#include "base/text_cursor.h"

#include <inttypes.h>
#include <stdlib.h>

tc_status tc_format_check(const char *what, uint64_t found, unsigned known)
{
    return found <= known
               ? TC_OK
               : TC_FAIL(TC_ERR_FORMAT,
                         "%s has format %" PRIu64
                         ", which needs a newer release; this one, " TC_VERSION ", reads format %u",
                         what, found, known);
}

tc_status tc_format_read(tc_cursor *in, const char *what, unsigned known)
{
    unsigned found = tc_cursor_u8(in);
    tc_cursor_require(in, found >= 1 && found <= known);
    return tc_format_check(what, found, known);
}

tc_status tc_format_read_line(tc_cursor *in, const char *what, const char *line)
{
    tc_bytes title = tc_bytes_at(line, (size_t)(strrchr(line, ' ') + 1 - line));
    unsigned known = (unsigned)strtoul(line + title.len, NULL, 10);
    tc_cursor_require(in, tc_bytes_equal(tc_cursor_take(in, title.len), title));
    uint64_t found = (uint64_t)tc_text_digits(in, 1, 9);
    tc_text_expect(in, '\n');
    tc_cursor_require(in, found >= 1 && found <= known);
    return tc_format_check(what, found, known);
}
