#include "client/formats/line_protocol.h"

#include "base/name.h"
#include "base/number.h"

enum {
    MAX_STRING_LINES = 1000
};

typedef struct {
    tc_input *input;
    const tc_read_options *options;
    tc_row_sink *sink;
    tc_row row;
    TC_VEC(tc_row_cell) cells;
    tc_buf series; /* as the last line wrote it */
    tc_buf stream, text;
    bool open_string; /* the line ended inside one */
} reader;

#define BAD_LINE(r, ...) TC_BAD_LINE((r)->input, (r)->row.line, __VA_ARGS__)

static inline bool is_special(uint8_t c)
{
    return c == ',' || c == ' ' || c == '=';
}

static inline bool is_escape(tc_bytes text, size_t at)
{
    return text.data[at] == '\\' && at + 1 < text.len &&
           (is_special(text.data[at + 1]) || text.data[at + 1] == '\\');
}

/* Takes all before the first unescaped space or `stop`, or before `other_stop`. */
static inline tc_bytes take_until(tc_cursor *in, char stop, char other_stop)
{
    tc_bytes rest = in->rest;
    size_t len = 0;
    while (len < rest.len && rest.data[len] != ' ' && rest.data[len] != (uint8_t)stop &&
           rest.data[len] != (uint8_t)other_stop) {
        len += 1 + is_escape(rest, len);
    }
    in->rest = tc_bytes_at(rest.data + len, rest.len - len);
    return tc_bytes_at(rest.data, len);
}

static tc_bytes unescaped(tc_bytes text, tc_buf *scratch)
{
    if (memchr(text.data, '\\', text.len) == NULL) {
        return text;
    }
    scratch->len = 0;
    for (size_t at = 0; at < text.len; at++) {
        at += is_escape(text, at);
        tc_buf_u8(scratch, text.data[at]);
    }
    return tc_buf_view(scratch);
}

static tc_status name_stream(reader *r, tc_bytes series)
{
    const char *labels = tc_name_find(r->options->stream, ",");
    tc_cursor in = tc_cursor_over(series);
    tc_bytes measurement = take_until(&in, ',', ',');
    r->stream.len = r->series.len = 0;
    tc_buf_put(&r->stream, tc_bytes_at(r->options->stream, (size_t)(labels - r->options->stream)));
    tc_buf_u8(&r->stream, '.');
    tc_name_escape(unescaped(measurement, &r->text), false, &r->stream);
    tc_buf_put(&r->stream, tc_bytes_text(labels));
    while (tc_text_accept(&in, ',')) {
        tc_bytes key = take_until(&in, ',', '=');
        tc_text_expect(&in, '=');
        tc_bytes value = take_until(&in, ',', ',');
        tc_cursor_require(&in, key.len > 0 && value.len > 0);
        tc_buf_u8(&r->stream, ',');
        tc_name_escape(unescaped(key, &r->text), true, &r->stream);
        tc_buf_u8(&r->stream, '=');
        tc_name_escape(unescaped(value, &r->text), true, &r->stream);
    }
    if (!tc_cursor_done(&in) || measurement.len == 0) {
        return BAD_LINE(r, "'%.*s' is not measurement[,tag=value...]", TC_QUOTE(series));
    }
    tc_buf_put(&r->series, series);
    TC_TRY(tc_buf_status(&r->text));
    return tc_buf_status(&r->stream);
}

static bool parse_value(tc_bytes text, tc_value *value)
{
    uint8_t suffix = text.len > 1 ? text.data[text.len - 1] : 0;
    if (suffix == 'i' || suffix == 'u') {
        text.len--;
        for (size_t at = suffix == 'i' && text.data[0] == '-'; at < text.len; at++) {
            if (!tc_is_digit(text.data[at])) {
                return false;
            }
        }
        /* An unsigned integer from 2^63 up becomes a double. */
        return tc_number_parse(text, '.', value) &&
               (value->type == TC_TYPE_INT || suffix == 'u' || value->as.d == 0);
    }
    if (tc_number_parse(text, '.', value)) {
        *value = tc_value_double(tc_value_to_double(*value));
        return true;
    }
    bool yes = tc_text_is(text, "t") || tc_text_is(text, "true");
    if (yes || tc_text_is(text, "f") || tc_text_is(text, "false")) {
        *value = tc_value_int(yes);
        return true;
    }
    *value = tc_value_double(NAN);
    return tc_text_is(text, "nan") || tc_cell_infinity(text, value);
}

static bool skip_string(tc_cursor *in)
{
    while (in->rest.len > 0) {
        uint8_t c = tc_cursor_u8(in);
        if (c == '"') {
            return true;
        }
        tc_cursor_take(in, c == '\\' && in->rest.len > 0);
    }
    return false;
}

static tc_status read_field(reader *r, tc_cursor *in)
{
    tc_bytes key = take_until(in, ',', '=');
    if (key.len == 0 || !tc_text_accept(in, '=')) {
        return BAD_LINE(r, "expected field=value at '%.*s'",
                        TC_QUOTE(key.len > 0 ? key : in->rest));
    }
    key = unescaped(key, &r->text);
    size_t number;
    if (tc_text_accept(in, '"')) {
        r->open_string = !skip_string(in);
        return tc_map_add(&r->sink->text_columns, key, &number);
    }
    tc_bytes text = take_until(in, ',', ',');
    tc_value value;
    if (!parse_value(text, &value)) {
        return BAD_LINE(r, "'%.*s' in field '%.*s' is not a number, a boolean or a quoted string",
                        TC_QUOTE(text), TC_QUOTE(key));
    }
    if (tc_names_have(&r->options->skipped_columns, key)) {
        return TC_OK;
    }
    TC_TRY(tc_map_add(&r->sink->columns, key, &number));
    return TC_PUSH(&r->cells, (tc_row_cell){(uint32_t)number, value});
}

static tc_status read_line(reader *r, tc_cursor in, int64_t now_ns)
{
    tc_bytes series = take_until(&in, ' ', ' ');
    TC_TRY(tc_bytes_equal(series, tc_buf_view(&r->series)) ? TC_OK : name_stream(r, series));
    tc_text_skip_spaces(&in);
    r->cells.count = 0;
    r->open_string = false;
    do {
        TC_TRY(read_field(r, &in));
    } while (tc_text_accept(&in, ','));
    if (r->open_string) {
        return TC_OK;
    }
    tc_text_skip_spaces(&in);
    tc_bytes rest = in.rest, stamp = take_until(&in, '\t', '\t');
    tc_text_skip_spaces(&in);
    int64_t time_ns = now_ns;
    if (in.rest.len > 0 ||
        (stamp.len > 0 && !tc_cell_epoch(stamp, TC_MAX(r->options->precision_ns, 1), &time_ns))) {
        return BAD_LINE(
            r, "'%.*s' is not a timestamp within the years 1678 to 2261; --precision sets its unit",
            TC_QUOTE(rest));
    }
    r->row = (tc_row){r->row.line, tc_buf_view(&r->stream), tc_wall_time_at(time_ns),
                      0,           r->cells.items,          r->cells.count};
    return tc_row_put(r->sink, r->input, &r->row);
}

static tc_cursor content_of(tc_bytes line)
{
    tc_cursor in = tc_cursor_over(line);
    tc_text_skip_spaces(&in);
    return in;
}

/* The next line that is not empty or a comment. */
static tc_status next_line(tc_input *input, tc_bytes *line)
{
    for (;;) {
        TC_TRY(tc_input_line(input, line));
        tc_cursor in = content_of(*line);
        if (line->data == NULL || (in.rest.len > 0 && in.rest.data[0] != '#')) {
            return TC_OK;
        }
    }
}

static tc_status read_lines(reader *r, int64_t now_ns)
{
    TC_TRY(tc_input_rewind(r->input));
    for (;;) {
        tc_bytes line;
        TC_TRY(next_line(r->input, &line));
        if (line.data == NULL) {
            return TC_OK;
        }
        r->row.line = r->input->line;
        TC_TRY(read_line(r, content_of(line), now_ns));
        while (r->open_string) {
            TC_TRY(tc_input_extend_line(r->input, &line));
            if (line.data == NULL || r->input->line - r->row.line >= MAX_STRING_LINES) {
                return BAD_LINE(r, "a string is not closed within %d lines", MAX_STRING_LINES);
            }
            TC_TRY(read_line(r, content_of(line), now_ns));
        }
    }
}

tc_status tc_line_protocol_read(tc_input *input, const tc_read_options *options, int64_t now_ns,
                                tc_row_sink *sink)
{
    reader r = {.input = input, .options = options, .sink = sink};
    tc_status status = read_lines(&r, now_ns);
    TC_VEC_FREE(&r.cells);
    tc_buf_free(&r.series);
    tc_buf_free(&r.stream);
    tc_buf_free(&r.text);
    return status;
}

tc_status tc_line_protocol_detect(tc_input *input, bool *found)
{
    tc_bytes line;
    TC_TRY(tc_input_rewind(input));
    TC_TRY(next_line(input, &line));
    tc_cursor in = content_of(line.data != NULL ? line : tc_bytes_text(""));
    /* In a CSV header, what follows a comma has no equals sign. */
    take_until(&in, ',', ',');
    while (tc_text_accept(&in, ',')) {
        take_until(&in, ',', '=');
        tc_text_expect(&in, '=');
        take_until(&in, ',', ',');
    }
    tc_text_skip_spaces(&in);
    *found = !in.failed && take_until(&in, ',', '=').len > 0 && tc_text_accept(&in, '=');
    return TC_OK;
}

void tc_line_protocol_put_series(const char *stream, tc_buf *out)
{
    stream = tc_name_after_owner(stream);
    const char *labels = tc_name_find(stream, ",");
    for (const char *at = stream; *at != '\0'; at++) {
        /* Line protocol escapes less than a name does. */
        bool escaped = *at == '\\';
        at += escaped;
        if (escaped && *at != '/' && *at != '*' && (*at != '=' || at > labels)) {
            tc_buf_u8(out, '\\');
        }
        tc_buf_u8(out, (uint8_t)*at);
    }
}

void tc_line_protocol_put_key(const char *column, tc_buf *out)
{
    for (; *column != '\0'; column++) {
        if (is_special((uint8_t)*column) || *column == '\\') {
            tc_buf_u8(out, '\\');
        }
        tc_buf_u8(out, (uint8_t)*column);
    }
    tc_buf_u8(out, '=');
}
