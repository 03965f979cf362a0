#include "client/formats/exports/annotated_csv.h"

#include "base/clock.h"
#include "base/limits.h"
#include "base/number.h"
#include "client/formats/csv_header.h"
#include "client/formats/csv_time.h"

typedef enum {
    IGNORED,
    TIME,
    MEASUREMENT,
    TAG,
    FIELD_NAME,
    VALUE, /* of the field that the row names */
    FIELD
} role;

/* The lines that describe a table's columns. */
enum {
    TYPES,
    GROUPS,
    DEFAULTS,
    NAMES,
    HEAD_LINES
};

typedef struct {
    const tc_read_options *options;
    tc_row_sink *sink;
    tc_csv csv;
    tc_map head[HEAD_LINES]; /* the cells of each, in order */
    TC_VEC(role) roles;
    TC_VEC(tc_row_cell) cells;
    tc_buf stream;
    tc_arena texts;
} reader;

#define BAD_ROW(r, ...) TC_BAD_LINE((r)->csv.input, (r)->csv.line, __VA_ARGS__)

static tc_bytes head_cell(const reader *r, size_t line, size_t column)
{
    return column < r->head[line].keys.count ? r->head[line].keys.items[column] : tc_bytes_text("");
}

static tc_status keep_line(reader *r, size_t line)
{
    tc_map_free(&r->head[line]);
    TC_EACH (cell, &r->csv.cells) {
        TC_TRY(tc_map_append(&r->head[line], *cell, &(size_t){0}));
    }
    return TC_OK;
}

/* For influx write, the first column's annotation follows the line's name after a space. */
static tc_status read_annotation(reader *r)
{
    tc_cursor in = tc_cursor_over(r->csv.cells.items[0]);
    tc_text_accept(&in, '#');
    tc_bytes name = tc_text_letters(&in);
    tc_text_skip_spaces(&in);
    if (tc_text_is_among(name, "constant|concat|timezone")) {
        return BAD_ROW(r,
                       "#%.*s is not read; influx write dryrun turns the file into line protocol",
                       TC_QUOTE(name));
    }
    size_t line = tc_text_is(name, "datatype")  ? TYPES
                  : tc_text_is(name, "group")   ? GROUPS
                  : tc_text_is(name, "default") ? DEFAULTS
                                                : NAMES;
    bool starts_table = line != NAMES && r->head[NAMES].keys.count > 0;
    for (size_t i = 0; starts_table && i < HEAD_LINES; i++) {
        tc_map_free(&r->head[i]);
    }
    r->csv.cells.items[0] = in.rest;
    return line != NAMES ? keep_line(r, line) : TC_OK;
}

static role role_of(const reader *r, size_t column, bool is_pivoted)
{
    tc_bytes name = head_cell(r, NAMES, column), type = head_cell(r, TYPES, column);
    bool is_answer = tc_text_is(head_cell(r, NAMES, 1), "result");
    if (name.len == 0 || tc_text_is_among(type, "ignore|ignored") ||
        tc_text_is_among(name, "_start|_stop") || (is_answer && column <= 2) ||
        tc_names_have(&r->options->skipped_columns, name)) {
        return IGNORED;
    }
    if (tc_text_is(name, "_time") ||
        (!is_answer && (tc_text_starts_with(type, "dateTime") || tc_text_is(type, "time")))) {
        return TIME;
    }
    if (tc_text_is(name, "_measurement") || tc_text_is(type, "measurement")) {
        return MEASUREMENT;
    }
    if (tc_text_is_among(name, "_field|_value") && !is_pivoted) {
        return tc_text_is(name, "_field") ? FIELD_NAME : VALUE;
    }
    bool is_text = tc_text_is_among(type, "|string");
    return tc_text_is(type, "tag") || tc_text_is(head_cell(r, GROUPS, column), "true") ||
                   (!is_pivoted && is_text)
               ? TAG
           : tc_text_starts_with(type, "dateTime") ? IGNORED
                                                   : FIELD;
}

static tc_status read_names(reader *r)
{
    bool is_pivoted = true, has_time = false;
    TC_TRY(keep_line(r, NAMES));
    TC_EACH (name, &r->csv.cells) {
        is_pivoted &= !tc_text_is(*name, "_field");
    }
    r->roles.count = 0;
    for (size_t i = 0; i < r->csv.cells.count; i++) {
        TC_TRY(TC_PUSH(&r->roles, role_of(r, i, is_pivoted)));
        has_time |= r->roles.items[i] == TIME;
    }
    return has_time ? TC_OK
                    : BAD_ROW(r, "the table has no column _time, so it is an aggregate or an "
                                 "error, and no points");
}

static tc_bytes cell_at(const reader *r, size_t column)
{
    tc_bytes cell = tc_csv_cell(&r->csv, column);
    return cell.len > 0 ? cell : head_cell(r, DEFAULTS, column);
}

static tc_bytes cell_with(const reader *r, role wanted)
{
    for (size_t i = 0; i < r->roles.count; i++) {
        if (r->roles.items[i] == wanted) {
            return cell_at(r, i);
        }
    }
    return tc_bytes_text("");
}

/* Without a type, a number is a double, as most fields are. */
static tc_status add_field(reader *r, tc_bytes name, size_t column)
{
    tc_bytes text = cell_at(r, column), type = head_cell(r, TYPES, column);
    tc_row_cell cell = {.is_boolean = tc_text_is_among(text, "true|false")};
    if (text.len == 0 || tc_names_have(&r->options->skipped_columns, name)) {
        return TC_OK;
    }
    tc_cell_kind kind =
        tc_text_is(type, "string") ? TC_CELL_TEXT : tc_cell_value(text, '.', &cell.value);
    if (kind == TC_CELL_TEXT &&
        (!tc_text_is_among(type, "|string|field") || text.len > TC_MAX_TEXT_BYTES ||
         memchr(text.data, 0, text.len) != NULL)) {
        return BAD_ROW(r, "'%.*s' in field '%.*s' is not a %.*s that can be stored", TC_QUOTE(text),
                       TC_QUOTE(name), TC_QUOTE(type));
    }
    if (kind == TC_CELL_TEXT) {
        TC_TRY(tc_arena_keep(&r->texts, &text));
        cell = (tc_row_cell){.value = tc_value_text((const char *)text.data)};
    } else if (kind == TC_CELL_MISSING) {
        return TC_OK;
    } else if (!cell.is_boolean && !tc_text_is_among(type, "long|unsignedLong")) {
        cell.value = tc_value_double(tc_value_to_double(cell.value));
    }
    TC_TRY(tc_row_sink_column(r->sink, name, &cell.column));
    return TC_PUSH(&r->cells, cell);
}

static tc_status read_row(reader *r)
{
    tc_bytes text = cell_with(r, TIME);
    tc_cell_time time;
    int64_t time_ns;
    if (r->csv.cells.count != r->roles.count) {
        return BAD_ROW(r, "the row has %zu cells, and the header %zu", r->csv.cells.count,
                       r->roles.count);
    }
    if (tc_cell_unix_time(text, TC_MAX(r->options->precision_ns, 1), &time_ns)) {
        time.wall = tc_wall_time_at(time_ns);
    } else if (!tc_cell_date(text, TC_ORDER_UNKNOWN, &time) || !time.year_first) {
        return BAD_ROW(r, "'%.*s' is not a time in RFC 3339, or a number", TC_QUOTE(text));
    }
    tc_row_name_start(r->options->stream, cell_with(r, MEASUREMENT), &r->stream);
    tc_arena_free(&r->texts);
    r->cells.count = 0;
    for (size_t i = 0; i < r->roles.count; i++) {
        role each = r->roles.items[i];
        if (each == TAG) {
            tc_row_name_label(head_cell(r, NAMES, i), cell_at(r, i), &r->stream);
        } else if (each == FIELD || each == VALUE) {
            tc_bytes name = each == VALUE ? cell_with(r, FIELD_NAME) : (tc_bytes){0};
            TC_TRY(add_field(r, name.len > 0 ? name : head_cell(r, NAMES, i), i));
        }
    }
    TC_TRY(tc_buf_status(&r->stream));
    return tc_row_put(r->sink, r->csv.input,
                      &(tc_row){r->csv.line, tc_buf_view(&r->stream), time.wall,
                                .cells = r->cells.items, .cell_count = r->cells.count,
                                .has_text = r->texts.blocks != NULL});
}

static tc_status read_tables(reader *r, tc_input *input)
{
    TC_TRY(tc_csv_start_at(input, ',', 1, &r->csv));
    for (;;) {
        TC_TRY(tc_csv_next(&r->csv));
        if (r->csv.cells.count == 0) {
            return TC_OK;
        }
        bool is_header =
            r->head[NAMES].keys.count == 0 || (tc_text_is(tc_csv_cell(&r->csv, 1), "result") &&
                                               tc_text_is(tc_csv_cell(&r->csv, 2), "table"));
        TC_TRY(tc_bytes_start_with(r->csv.cells.items[0], "#") ? read_annotation(r)
               : is_header                                     ? read_names(r)
                                                               : read_row(r));
    }
}

tc_status tc_annotated_csv_read(tc_input *input, const tc_read_options *options, tc_row_sink *sink)
{
    reader r = {options, .sink = sink};
    tc_status status = read_tables(&r, input);
    for (size_t i = 0; i < HEAD_LINES; i++) {
        tc_map_free(&r.head[i]);
    }
    tc_csv_free(&r.csv);
    TC_VEC_FREE(&r.roles);
    TC_VEC_FREE(&r.cells);
    tc_buf_free(&r.stream);
    tc_arena_free(&r.texts);
    return status;
}
