#include "client/formats/line_protocol.h"

#include "base/limits.h"
#include "base/name.h"
#include "base/number.h"
#include "client/formats/line_series.h"
#include "client/formats/quick.h"

/* The field that an earlier line had in some position. */
typedef struct {
    uint64_t start, mask; /* the first 8 bytes of "key=", or all if it has fewer */
    tc_bytes key;         /* empty if it needs escapes */
    uint32_t column;
} known_field;

typedef struct {
    tc_input *input;
    const tc_read_options *options;
    tc_row_sink *sink;
    tc_row row;
    TC_VEC(tc_row_cell) cells;
    TC_VEC(known_field) fields; /* by their place among the cells */
    tc_known_series *known;
    tc_buf stream, text;
    tc_arena strings;  /* of the row */
    tc_bytes *comment; /* unless NULL, reading stops at one */
} reader;

#define BAD_LINE(r, ...) TC_BAD_LINE((r)->input, (r)->row.line, __VA_ARGS__)

/* Outside the series, a backslash escapes a backslash. */
static inline tc_bytes take_until(tc_cursor *in, char stop, char other_stop)
{
    return tc_line_take_until(in, stop, other_stop, true);
}

static tc_status add_series(reader *r, tc_bytes spelling, size_t *number)
{
    tc_status status =
        tc_line_series_name(spelling, r->options->stream,
                            r->options->has_influxdb_escapes ? NULL : r->sink, &r->stream);
    TC_TRY(status == TC_ERR_INVALID ? BAD_LINE(r, "%s", tc_last_error()) : status);
    return tc_known_series_add(r->known, spelling, tc_buf_view(&r->stream), number);
}

/* Series tend to come round in the same order, so the likely one is tried before any search. */
static tc_status read_series(reader *r, tc_cursor *in)
{
    tc_bytes likely = tc_known_series_likely(r->known);
    if (likely.len > 0 && r->known->list.items != NULL && in->rest.len > likely.len &&
        in->rest.data[likely.len] == ' ' && likely.data[likely.len - 1] != '\\' &&
        memcmp(in->rest.data, likely.data, likely.len) == 0) {
        in->rest = tc_bytes_at(in->rest.data + likely.len, in->rest.len - likely.len);
        r->known->last = r->known->list.items[r->known->last].next;
        return TC_OK;
    }
    tc_bytes spelling = tc_line_series_take(in);
    size_t number = tc_map_find(&r->known->spellings, spelling);
    if (number == TC_MAP_MISSING) {
        TC_TRY(add_series(r, spelling, &number));
    }
    tc_known_series_visit(r->known, number);
    return TC_OK;
}

static bool parse_value(tc_bytes text, tc_value *value, bool *is_boolean)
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
        *is_boolean = true;
        return true;
    }
    *value = tc_value_double(NAN);
    return tc_text_is(text, "nan") || tc_cell_infinity(text, value);
}

/* After the opening quote. The row has the closing one. */
static tc_status read_string(reader *r, tc_cursor *in, tc_value *value)
{
    size_t len = 0, end = 0;
    while (end < in->rest.len && in->rest.data[end] != '"') {
        end += 1 + (in->rest.data[end] == '\\');
    }
    if (end >= in->rest.len) {
        return BAD_LINE(r, "a string is not closed");
    }
    const uint8_t *from = tc_cursor_take(in, end + 1).data;
    char *text;
    TC_TRY(TC_ARENA_NEW(&r->strings, text, end + 1));
    for (size_t at = 0; at < end; at++) {
        at += from[at] == '\\' && (from[at + 1] == '"' || from[at + 1] == '\\');
        text[len++] = (char)from[at];
    }
    *value = tc_value_text(text);
    return len <= TC_MAX_TEXT_BYTES && strlen(text) == len
               ? TC_OK
               : BAD_LINE(r, "a string has at most %d bytes, and no NUL", TC_MAX_TEXT_BYTES);
}

/* Remembers the column of the cell that is about to be added. */
static tc_status learn_field(reader *r, uint32_t column, bool is_plain)
{
    if (r->cells.count == r->fields.count) {
        TC_TRY(TC_PUSH(&r->fields, (known_field){0}));
    }
    tc_bytes key = r->sink->columns.keys.items[column];
    uint8_t start[8] = {0};
    memcpy(start, key.data, TC_MIN(key.len, sizeof start));
    uint64_t mask = UINT64_MAX;
    if (key.len < sizeof start) {
        start[key.len] = '=';
        mask >>= 8 * (sizeof start - 1 - key.len);
    }
    r->fields.items[r->cells.count] =
        (known_field){tc_load_u64(start), mask, is_plain ? key : (tc_bytes){0}, column};
    return TC_OK;
}

static inline bool starts_with_field(tc_bytes text, const known_field *field)
{
    size_t len = field->key.len;
    return len > 0 && text.len > TC_MAX(len, (size_t)7) &&
           (tc_load_u64(text.data) & field->mask) == field->start &&
           (len < 8 || (text.data[len] == '=' && memcmp(text.data, field->key.data, len) == 0));
}

/* Reads a short number in the expected field, and returns where it ends. NULL for anything else. */
static inline const uint8_t *read_known_field(const uint8_t *at, const uint8_t *end,
                                              const known_field *field, tc_row_cell *cell)
{
    tc_value value;
    if (!starts_with_field(tc_bytes_at(at, (size_t)(end - at)), field) ||
        (at = tc_quick_number(at + field->key.len + 1, end, '.', &value)) == NULL) {
        return NULL;
    }
    if (value.type == TC_TYPE_INT && at < end && *at == 'i') {
        at++;
    } else if (value.type == TC_TYPE_INT) {
        value = tc_value_double((double)value.as.i);
    }
    cell->column = field->column;
    cell->is_boolean = false;
    cell->value = value;
    return at == end || *at == ',' || *at == ' ' ? at : NULL;
}

/* Takes fields, each with its comma, while they are as expected. True if that ends the fields. */
static bool take_known_fields(reader *r, tc_cursor *in)
{
    const uint8_t *at = in->rest.data, *end = at + in->rest.len, *after;
    const known_field *fields = r->fields.items;
    tc_row_cell *cells = r->cells.items; /* each known field was once one of them */
    size_t count = r->cells.count, known = r->fields.count;
    bool more = true;
    while (more && count < known &&
           (after = read_known_field(at, end, &fields[count], &cells[count])) != NULL) {
        count++;
        more = after < end && *after == ',';
        at = after + more;
    }
    r->cells.count = count;
    in->rest = tc_bytes_at(at, (size_t)(end - at));
    return !more;
}

static tc_status read_field(reader *r, tc_cursor *in)
{
    bool pairs = !r->options->has_influxdb_escapes;
    tc_bytes key = tc_line_take_until(in, ',', '=', pairs);
    if (key.len == 0 || !tc_text_accept(in, '=')) {
        return BAD_LINE(r, "expected field=value at '%.*s'",
                        TC_QUOTE(key.len > 0 ? key : in->rest));
    }
    bool is_plain = memchr(key.data, '\\', key.len) == NULL;
    key = tc_line_unescape(key, pairs, &r->text);
    size_t number;
    tc_row_cell cell = {0};
    if (tc_text_accept(in, '"')) {
        TC_TRY(read_string(r, in, &cell.value));
    } else {
        tc_bytes text = take_until(in, ',', ',');
        if (!parse_value(text, &cell.value, &cell.is_boolean)) {
            return BAD_LINE(r,
                            "'%.*s' in field '%.*s' is not a number, a boolean or a quoted string",
                            TC_QUOTE(text), TC_QUOTE(key));
        }
    }
    if (tc_names_have(&r->options->skipped_columns, key)) {
        return TC_OK;
    }
    if (r->cells.count == TC_MAX_ROW_CELLS) {
        return BAD_LINE(r, "a row has more than %zu fields", TC_MAX_ROW_CELLS);
    }
    TC_TRY(tc_map_add(&r->sink->columns, key, &number));
    TC_TRY(learn_field(r, (uint32_t)number, is_plain));
    cell.column = (uint32_t)number;
    return TC_PUSH(&r->cells, cell);
}

static tc_status read_fields(reader *r, tc_cursor *in)
{
    r->cells.count = 0;
    if (r->strings.blocks != NULL) {
        tc_arena_free(&r->strings);
    }
    while (!take_known_fields(r, in)) {
        TC_TRY(read_field(r, in));
        if (!tc_text_accept(in, ',')) {
            break;
        }
    }
    return TC_OK;
}

/* Leaves `*time_ns` alone if the line has no timestamp. */
static tc_status read_timestamp(reader *r, tc_cursor *in, int64_t *time_ns)
{
    int64_t unit_ns = TC_MAX(r->options->precision_ns, 1);
    tc_text_skip_spaces(in);
    if (tc_quick_unix_time(in->rest, unit_ns, time_ns)) {
        return TC_OK;
    }
    tc_bytes rest = in->rest, stamp = take_until(in, '\t', '\t');
    tc_text_skip_spaces(in);
    if (in->rest.len > 0 || (stamp.len > 0 && !tc_cell_unix_time(stamp, unit_ns, time_ns))) {
        return BAD_LINE(
            r, "'%.*s' is not a timestamp within the years 1678 to 2261; %s sets its unit",
            TC_QUOTE(rest),
            r->input->borrowed && r->input->name[0] != '\0' ? "precision=" : "--precision");
    }
    return TC_OK;
}

static tc_status read_line(reader *r, tc_bytes line, int64_t now_ns)
{
    tc_cursor in = tc_cursor_over(line);
    tc_text_skip_spaces(&in);
    TC_TRY(read_series(r, &in));
    tc_text_skip_spaces(&in);
    TC_TRY(read_fields(r, &in));

    int64_t time_ns = now_ns;
    TC_TRY(read_timestamp(r, &in, &time_ns));
    r->row = (tc_row){.line = r->row.line,
                      .stream = r->known->list.items[r->known->last].stream,
                      .time = tc_wall_time_at(time_ns),
                      .cells = r->cells.items,
                      .cell_count = r->cells.count,
                      .note = &r->known->list.items[r->known->last].note,
                      .has_text = r->strings.blocks != NULL,
                      .lacks_time = time_ns == now_ns};
    return tc_row_put(r->sink, r->input, &r->row);
}

static inline tc_cursor content_of(tc_bytes line)
{
    tc_cursor in = tc_cursor_over(line);
    tc_text_skip_spaces(&in);
    return in;
}

/* The next line that is not empty, nor a comment unless it `keeps_comments`. */
static inline tc_status next_line(tc_input *input, bool keeps_comments, tc_bytes *line)
{
    for (;;) {
        TC_TRY(tc_input_line(input, line));
        tc_cursor in = content_of(*line);
        if (line->data == NULL || (in.rest.len > 0 && (in.rest.data[0] != '#' || keeps_comments))) {
            return TC_OK;
        }
    }
}

/* Follows a row's quotes from a place in it. A string starts right after a field's equals sign. */
static bool ends_in_string(tc_bytes row, size_t at, bool in_string)
{
    for (; at < row.len; at++) {
        if (row.data[at] == '\\') {
            at++;
        } else if (in_string) {
            in_string = row.data[at] != '"';
        } else if (row.data[at] == '=' && at + 1 < row.len && row.data[at + 1] == '"') {
            in_string = true;
            at++;
        }
    }
    return in_string;
}

/* The whole row is found before any of it is read, so that no fault in it lets the lines of a
 * string pass for rows. One that is never closed takes the rest of the input, as in InfluxDB. */
static tc_status complete_row(reader *r, tc_bytes *row)
{
    tc_cursor in = content_of(*row);
    tc_line_series_take(&in);
    size_t known = row->len - in.rest.len;
    for (bool in_string = false; (in_string = ends_in_string(*row, known, in_string));) {
        known = row->len;
        TC_TRY(tc_input_extend_line(r->input, row));
        if (row->data == NULL) {
            return BAD_LINE(r, "a string is not closed");
        }
    }
    return TC_OK;
}

static tc_status read_row(reader *r, tc_bytes line, int64_t now_ns)
{
    r->row.line = r->input->line;
    TC_TRY(memchr(line.data, '"', line.len) != NULL ? complete_row(r, &line) : TC_OK);
    return read_line(r, line, now_ns);
}

static tc_status read_lines(reader *r, int64_t now_ns)
{
    for (;;) {
        tc_bytes line;
        TC_TRY(next_line(r->input, r->comment != NULL, &line));
        if (r->comment != NULL && (line.data == NULL || content_of(line).rest.data[0] == '#')) {
            *r->comment = line;
            return TC_OK;
        }
        if (line.data == NULL) {
            return TC_OK;
        }
        tc_status status = read_row(r, line, now_ns);
        TC_TRY(status == TC_ERR_INVALID && r->sink->pass_over != NULL ? r->sink->pass_over(r->sink)
                                                                      : status);
    }
}

static tc_status run(reader r, int64_t now_ns)
{
    tc_status status = read_lines(&r, now_ns);
    TC_VEC_FREE(&r.cells);
    TC_VEC_FREE(&r.fields);
    tc_buf_free(&r.stream);
    tc_buf_free(&r.text);
    tc_arena_free(&r.strings);
    return status;
}

tc_status tc_line_protocol_read_more(tc_input *input, const tc_read_options *options,
                                     int64_t now_ns, tc_known_series *known, tc_row_sink *sink)
{
    TC_TRY(tc_input_rewind(input));
    return run((reader){.input = input, .options = options, .sink = sink, .known = known}, now_ns);
}

tc_status tc_line_protocol_read_section(tc_input *input, const tc_read_options *options,
                                        int64_t now_ns, tc_row_sink *sink, tc_bytes *comment)
{
    tc_known_series known = {0};
    tc_status status = run(
        (reader){
            .input = input, .options = options, .sink = sink, .known = &known, .comment = comment},
        now_ns);
    tc_known_series_free(&known);
    return status;
}

tc_status tc_line_protocol_read(tc_input *input, const tc_read_options *options, int64_t now_ns,
                                tc_row_sink *sink)
{
    tc_known_series known = {0};
    tc_status status = tc_line_protocol_read_more(input, options, now_ns, &known, sink);
    tc_known_series_free(&known);
    return status;
}

tc_status tc_line_protocol_detect(tc_input *input, bool *found)
{
    tc_bytes line;
    TC_TRY(tc_input_rewind(input));
    TC_TRY(next_line(input, false, &line));
    tc_cursor in = content_of(line.data != NULL ? line : tc_bytes_text(""));
    /* In a CSV header, what follows a comma has no equals sign. */
    tc_cursor series = tc_cursor_over(tc_line_series_take(&in));
    bool pairs = series.rest.len > 0 && series.rest.data[series.rest.len - 1] == '\\';
    tc_line_take_until(&series, ',', ',', pairs);
    while (tc_text_accept(&series, ',')) {
        tc_line_take_until(&series, ',', '=', pairs);
        tc_text_expect(&series, '=');
        tc_line_take_until(&series, ',', ',', pairs);
    }
    tc_text_skip_spaces(&in);
    *found = !series.failed && take_until(&in, ',', '=').len > 0 && tc_text_accept(&in, '=');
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
        if (tc_line_is_special((uint8_t)*column) || *column == '\\') {
            tc_buf_u8(out, '\\');
        }
        tc_buf_u8(out, (uint8_t)*column);
    }
    tc_buf_u8(out, '=');
}

void tc_line_protocol_put_string(const char *text, tc_buf *out)
{
    tc_buf_u8(out, '"');
    for (; *text != '\0'; text++) {
        if (*text == '"' || *text == '\\') {
            tc_buf_u8(out, '\\');
        }
        tc_buf_u8(out, (uint8_t)*text);
    }
    tc_buf_u8(out, '"');
}
