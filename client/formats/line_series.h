/* line_series: the measurement and the tags that start a line of line protocol.
 *
 * In InfluxDB a backslash escapes only a comma, a space or an equals sign, even after another
 * backslash. Release 0.1.0 also let it escape a backslash, and exports are still spelt so. A series
 * that only one of the rules can read is read by that one. Otherwise the sink chooses. */
#ifndef TC_CLIENT_FORMATS_LINE_SERIES_H
#define TC_CLIENT_FORMATS_LINE_SERIES_H

#include "client/formats/rows.h"

static inline bool tc_line_is_special(uint8_t c)
{
    return c == ',' || c == ' ' || c == '=';
}

/* With `pairs`, a backslash escapes a backslash too. */
static inline bool tc_line_is_escape(tc_bytes text, size_t at, bool pairs)
{
    return text.data[at] == '\\' && at + 1 < text.len &&
           (tc_line_is_special(text.data[at + 1]) || (pairs && text.data[at + 1] == '\\'));
}

/* Takes all before the first unescaped space, `stop` or `other_stop`. */
static inline tc_bytes tc_line_take_until(tc_cursor *in, char stop, char other_stop, bool pairs)
{
    tc_bytes rest = in->rest;
    size_t len = 0;
    while (len < rest.len && rest.data[len] != ' ' && rest.data[len] != (uint8_t)stop &&
           rest.data[len] != (uint8_t)other_stop) {
        len += 1 + tc_line_is_escape(rest, len, pairs);
    }
    in->rest = tc_bytes_at(rest.data + len, rest.len - len);
    return tc_bytes_at(rest.data, len);
}

/* The result may lie in the scratch. */
tc_bytes tc_line_unescape(tc_bytes text, bool pairs, tc_buf *scratch);

/* Takes the series off a line. */
tc_bytes tc_line_series_take(tc_cursor *in);

/* Replaces `stream` with the name for a series, which starts with `stem`. TC_ERR_INVALID if it is
 * malformed. Without a sink, InfluxDB's rule wins. */
TC_MUST_CHECK tc_status tc_line_series_name(tc_bytes series, const char *stem, tc_row_sink *sink,
                                            tc_buf *stream);

#endif
