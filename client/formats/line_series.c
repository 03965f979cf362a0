#include "client/formats/line_series.h"

#include "base/name.h"

tc_bytes tc_line_unescape(tc_bytes text, bool pairs, tc_buf *scratch)
{
    if (memchr(text.data, '\\', text.len) == NULL) {
        return text;
    }
    scratch->len = 0;
    for (size_t at = 0; at < text.len; at++) {
        at += tc_line_is_escape(text, at, pairs);
        tc_buf_u8(scratch, text.data[at]);
    }
    return tc_buf_view(scratch);
}

/* The rules end it apart only at a space after two backslashes. It ends there if a field follows.
 */
tc_bytes tc_line_series_take(tc_cursor *in)
{
    tc_cursor whole = *in;
    tc_bytes series = tc_line_take_until(in, ' ', ' ', true);
    if (series.len == 0 || series.data[series.len - 1] != '\\') {
        return series;
    }
    tc_cursor after = *in;
    tc_text_skip_spaces(&after);
    tc_line_take_until(&after, ',', '=', true);
    if (tc_text_accept(&after, '=')) {
        return series;
    }
    *in = whole;
    return tc_line_take_until(in, ' ', ' ', false);
}

static void put_part(tc_bytes text, bool pairs, bool in_label, tc_buf *stream)
{
    tc_buf scratch = {0};
    tc_name_escape(tc_line_unescape(text, pairs, &scratch), in_label, stream);
    stream->failed |= scratch.failed;
    tc_buf_free(&scratch);
}

/* False if it is malformed by that rule. Without `pairs`, that includes an equals sign in a value.
 */
static bool spell(tc_bytes series, const char *stem, bool pairs, tc_buf *stream)
{
    const char *labels = tc_name_find(stem, ",");
    tc_cursor in = tc_cursor_over(series);
    tc_bytes measurement = tc_line_take_until(&in, ',', ',', pairs);
    stream->len = 0;
    tc_buf_put(stream, tc_bytes_at(stem, (size_t)(labels - stem)));
    tc_buf_u8(stream, '.');
    put_part(measurement, pairs, false, stream);
    tc_buf_put(stream, tc_bytes_text(labels));
    while (tc_text_accept(&in, ',')) {
        tc_bytes key = tc_line_take_until(&in, ',', '=', pairs);
        tc_text_expect(&in, '=');
        tc_bytes value = tc_line_take_until(&in, ',', pairs ? ',' : '=', pairs);
        tc_cursor_require(&in, key.len > 0 && value.len > 0);
        tc_buf_u8(stream, ',');
        put_part(key, pairs, true, stream);
        tc_buf_u8(stream, '=');
        put_part(value, pairs, true, stream);
    }
    return tc_cursor_done(&in) && measurement.len > 0;
}

static bool escapes_every_backslash(tc_bytes series)
{
    size_t at = 0;
    while (at < series.len && (series.data[at] != '\\' || tc_line_is_escape(series, at, true))) {
        at += 1 + (series.data[at] == '\\');
    }
    return at == series.len;
}

tc_status tc_line_series_name(tc_bytes series, const char *stem, tc_row_sink *sink, tc_buf *stream)
{
    tc_buf name = {0};
    bool has_former = spell(series, stem, true, stream), keeps_former = has_former;
    tc_status status = tc_buf_status(stream);
    if (memmem(series.data, series.len, "\\\\", 2) != NULL && spell(series, stem, false, &name)) {
        keeps_former = false;
        TC_THEN(status, tc_buf_status(&name));
        if (has_former && sink != NULL && sink->chooses_former != NULL) {
            TC_THEN(status, sink->chooses_former(sink, tc_buf_text(stream), tc_buf_text(&name),
                                                 escapes_every_backslash(series), &keeps_former));
        }
        if (!keeps_former) {
            stream->len = 0;
            tc_buf_put(stream, tc_buf_view(&name));
        }
    } else if (!has_former) {
        status =
            TC_FAIL(TC_ERR_INVALID, "'%.*s' is not measurement[,tag=value...]", TC_QUOTE(series));
    }
    tc_buf_free(&name);
    return TC_THEN(status, tc_buf_status(stream));
}
