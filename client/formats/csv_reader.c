#include "client/formats/csv_reader.h"

#include "base/checksum.h"
#include "base/name.h"
#include "base/number.h"
#include "base/text.h"
#include "client/formats/quick.h"

#include <stdio.h>

typedef struct {
    uint32_t number; /* in the sink */
    uint64_t numbers, texts, first_text_line;
    char first_text[48];
    bool has_unmarked;      /* a number without a mark, seen while the mark was in doubt */
    uint64_t doubtful_line; /* of a number whose mark could set thousands apart */
} column_state;

typedef struct {
    const tc_csv_layout *layout;
    const tc_read_options *options;
    tc_row_sink *sink;
    tc_csv csv;
    char mark;       /* the decimal mark */
    bool mark_known; /* from the options, or from a number that had one */
    bool mark_sure;  /* from the options, or from a number such as 1,5 and unlike 1,500 */
    column_state *columns;
    tc_row_cell *cells;
    tc_buf joined, stream;
    tc_quick_day day;
    tc_arena texts; /* of the row */
} reader;

#define BAD_ROW(r, ...) TC_BAD_LINE((r)->csv.input, (r)->csv.line, __VA_ARGS__)

static tc_status read_time(reader *r, tc_wall_time *wall)
{
    const tc_csv_layout *layout = r->layout;
    tc_bytes text = tc_csv_layout_time(layout, &r->csv, &r->joined);
    int64_t time_ns;
    tc_cell_time time;
    if (tc_quick_day_read(&r->day, text, wall)) {
        return TC_OK;
    }
    if (layout->unix_time_unit_ns != 0 &&
        (tc_quick_unix_time(text, layout->unix_time_unit_ns, &time_ns) ||
         tc_cell_unix_time(text, layout->unix_time_unit_ns, &time_ns))) {
        *wall = tc_wall_time_at(time_ns);
        return TC_OK;
    }
    if (layout->unix_time_unit_ns != 0 || !tc_cell_date(text, layout->date_order, &time)) {
        return BAD_ROW(
            r, "'%.*s' in column '%s' is not a valid time%s", TC_QUOTE(text),
            tc_map_text(&layout->names, layout->time_cells.items[0]),
            layout->unix_time_unit_ns != 0       ? "; --precision sets the unit of Unix times"
            : layout->date_order == TC_ORDER_DMY ? " with the day first (see --date-order)"
            : layout->date_order == TC_ORDER_MDY ? " with the month first (see --date-order)"
                                                 : "");
    }
    if (time.needs_order && layout->date_order == TC_ORDER_UNKNOWN) {
        return BAD_ROW(r,
                       "'%.*s' is not written like the dates before it; say how with --date-order",
                       TC_QUOTE(text));
    }
    *wall = time.wall;
    tc_quick_day_learn(&r->day, text, wall);
    return TC_OK;
}

static char other_mark(const reader *r)
{
    return r->mark == '.' ? ',' : '.';
}

static size_t count_of(tc_bytes text, char c)
{
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++) {
        count += text.data[i] == (uint8_t)c;
    }
    return count;
}

/* Only --decimal says that 1,200 has thousands. Several points may be an address. */
static bool read_typeset(const reader *r, tc_bytes cell, tc_value *value)
{
    if (!tc_cell_typeset_number(cell, r->mark, value)) {
        return false;
    }
    size_t others = count_of(cell, other_mark(r));
    return others == 0 || r->options->decimal_mark != 0 || count_of(cell, r->mark) > 0 ||
           (others > 1 && r->mark == '.');
}

static void weigh_mark(reader *r, tc_bytes cell, column_state *column)
{
    tc_value value;
    if (!r->mark_known || count_of(cell, r->mark) == 0) {
        column->has_unmarked = true;
    } else if (!tc_cell_typeset_number(cell, other_mark(r), &value) || value.type != TC_TYPE_INT) {
        r->mark_sure = true;
    } else if (column->doubtful_line == 0) {
        column->doubtful_line = r->csv.line;
    }
}

/* The first number with a decimal mark settles it for the file. */
static tc_status read_value(reader *r, tc_bytes cell, tc_cell_kind *kind, tc_value *value)
{
    const uint8_t *end = cell.data + cell.len;
    if (tc_quick_number(cell.data, end, r->mark, value) == end) {
        *kind = TC_CELL_NUMBER;
        r->mark_known |= value->type == TC_TYPE_DOUBLE;
        return TC_OK;
    }
    *kind = tc_cell_value(cell, r->mark, value);
    *kind = *kind == TC_CELL_TEXT && read_typeset(r, cell, value) ? TC_CELL_NUMBER : *kind;
    if (*kind == TC_CELL_NUMBER && !r->mark_known) {
        r->mark_known = count_of(cell, '.') + count_of(cell, ',') > 0;
    }
    char other = other_mark(r);
    if (*kind != TC_CELL_TEXT || count_of(cell, other) != 1 ||
        !(tc_number_parse(cell, other, value) || tc_cell_typeset_number(cell, other, value))) {
        return TC_OK;
    }
    if (r->mark_known) {
        return BAD_ROW(
            r, "'%.*s' has another decimal mark than the '%c' in use; %s", TC_QUOTE(cell), r->mark,
            r->options->decimal_mark != 0 ? "correct it, or see --skip"
                                          : "if one of the two sets thousands apart, name the "
                                            "other with --decimal point or --decimal comma");
    }
    if (r->layout->header.separator == ',') {
        return BAD_ROW(r,
                       "the comma in '%.*s' could mark decimals or thousands; say which with "
                       "--decimal comma or --decimal point",
                       TC_QUOTE(cell));
    }
    r->mark = other;
    r->mark_known = true;
    *kind = TC_CELL_NUMBER;
    return TC_OK;
}

static tc_status take_cell(reader *r, size_t at, tc_row *row)
{
    tc_bytes cell = r->csv.cells.items[at];
    column_state *column = &r->columns[at];
    tc_cell_kind kind;
    tc_row_cell *next = &r->cells[row->cell_count];
    TC_TRY(read_value(r, cell, &kind, &next->value));
    if (kind == TC_CELL_NUMBER) {
        if (!r->mark_sure) {
            weigh_mark(r, cell, column);
        }
        column->numbers++;
        next->column = column->number;
        row->cell_count++;
    } else if (kind == TC_CELL_TEXT) {
        row->text_hash += (uint32_t)(tc_checksum(cell) * (2 * at + 1));
        if (column->texts++ == 0) {
            column->first_text_line = r->csv.line;
            snprintf(column->first_text, sizeof column->first_text, "%.*s", TC_QUOTE(cell));
        }
    }
    return TC_OK;
}

/* An export puts a quote before a text that a spreadsheet would take for a formula. */
static tc_status take_text(reader *r, size_t at, tc_row *row)
{
    tc_bytes cell = tc_csv_plain_name(r->csv.cells.items[at]);
    if (cell.len == 0) {
        return TC_OK;
    }
    if (!tc_text_is_well_formed(cell) || memchr(cell.data, 0, cell.len) != NULL ||
        cell.len > TC_MAX_TEXT_BYTES) {
        return BAD_ROW(r,
                       "a text must be at most %d bytes of UTF-8; for another encoding use "
                       "--encoding, such as --encoding windows-1252",
                       TC_MAX_TEXT_BYTES);
    }
    TC_TRY(tc_arena_keep(&r->texts, &cell));
    r->cells[row->cell_count++] =
        (tc_row_cell){r->columns[at].number, .value = tc_value_text((const char *)cell.data)};
    return TC_OK;
}

static void take_tag(reader *r, size_t at)
{
    if (r->csv.cells.items[at].len > 0) {
        tc_buf_u8(&r->stream, ',');
        tc_name_escape(r->layout->names.keys.items[at], true, &r->stream);
        tc_buf_u8(&r->stream, '=');
        tc_name_escape(r->csv.cells.items[at], true, &r->stream);
    }
}

static tc_status read_row(reader *r, size_t stem_len)
{
    size_t width = r->layout->names.keys.count, count = r->csv.cells.count;
    while (count > width && r->csv.cells.items[count - 1].len == 0) {
        count--;
    }
    if (count != width) {
        return BAD_ROW(r, "the row has %zu cells, and the header %zu", count, width);
    }
    tc_row row = {.line = r->csv.line, .cells = r->cells};
    TC_TRY(read_time(r, &row.time));
    r->stream.len = stem_len;
    tc_arena_free(&r->texts);
    for (size_t at = 0; at < width; at++) {
        if (r->layout->roles[at] == TC_ROLE_VALUE) {
            TC_TRY(take_cell(r, at, &row));
        } else if (r->layout->roles[at] == TC_ROLE_TAG) {
            take_tag(r, at);
        } else if (r->layout->roles[at] == TC_ROLE_TEXT) {
            TC_TRY(take_text(r, at, &row));
        }
    }
    TC_TRY(tc_buf_status(&r->stream));
    row.stream = tc_buf_view(&r->stream);
    return tc_row_put(r->sink, r->csv.input, &row);
}

/* Where every mark is followed by three digits, 1,200 beside 950 is likely to be the larger. */
static tc_status judge_mark(const reader *r, const column_state *column, const char *name)
{
    char separator = r->layout->header.separator;
    bool usual = r->mark == '.' || separator == ';';
    if (r->mark_sure || column->doubtful_line == 0 || (usual && !column->has_unmarked)) {
        return TC_OK;
    }
    return TC_BAD_LINE(r->csv.input, column->doubtful_line,
                       "the '%c' in column '%s' could mark decimals or thousands; name the decimal "
                       "mark with --decimal point or --decimal comma",
                       r->mark, name);
}

static tc_status judge_columns(const reader *r)
{
    for (size_t at = 0, number; at < r->layout->names.keys.count; at++) {
        const column_state *column = &r->columns[at];
        const char *name = tc_map_text(&r->layout->names, at);
        if (column->texts > column->numbers) {
            TC_TRY(tc_map_add(&r->sink->text_columns, tc_bytes_text(name), &number));
        } else if (column->texts > 0) {
            return TC_BAD_LINE(r->csv.input, column->first_text_line,
                               "'%s' in column '%s' is not a number; correct it, or leave the "
                               "column out with --skip",
                               column->first_text, name);
        } else {
            TC_TRY(judge_mark(r, column, name));
        }
    }
    return TC_OK;
}

static tc_status read_rows(reader *r, tc_input *input)
{
    size_t width = r->layout->names.keys.count;
    TC_TRY(TC_NEW(r->columns, width));
    TC_TRY(TC_NEW(r->cells, width));
    for (size_t at = 0, number; at < width; at++) {
        TC_TRY(tc_map_add(&r->sink->columns, r->layout->names.keys.items[at], &number));
        r->columns[at].number = (uint32_t)number;
    }
    tc_buf_put(&r->stream, tc_bytes_text(r->options->stream));
    size_t stem_len = r->stream.len;
    TC_TRY(tc_csv_layout_start(r->layout, input, &r->csv));
    for (;;) {
        TC_TRY(tc_csv_next(&r->csv));
        if (r->csv.cells.count == 0) {
            return judge_columns(r);
        }
        TC_TRY(read_row(r, stem_len));
    }
}

tc_status tc_csv_read(tc_input *input, const tc_csv_layout *layout, const tc_read_options *options,
                      tc_row_sink *sink)
{
    reader r = {layout, options, sink, .mark = '.', .mark_known = options->decimal_mark != 0};
    if (r.mark_known) {
        r.mark = options->decimal_mark;
    }
    r.mark_sure = r.mark_known || layout->header.separator == ',';
    tc_status status = read_rows(&r, input);
    sink->decimal_mark = r.mark;
    tc_csv_free(&r.csv);
    tc_buf_free(&r.joined);
    tc_arena_free(&r.texts);
    tc_buf_free(&r.stream);
    free(r.columns);
    free(r.cells);
    return status;
}

static tc_status compare_rows(const tc_csv_layout *layout, const tc_row_sink *sink,
                              const uint64_t lines[2], tc_csv *csv, uint64_t *hashes,
                              const char **name)
{
    for (size_t which = 0; which < 2; which++) {
        do {
            TC_TRY(tc_csv_next(csv));
        } while (csv->cells.count > 0 && csv->line < lines[which]);
        for (size_t at = 0; at < TC_MIN(csv->cells.count, layout->names.keys.count); at++) {
            hashes[at] ^= tc_checksum(csv->cells.items[at]);
        }
    }
    for (size_t at = layout->names.keys.count; at-- > 0;) {
        if (hashes[at] != 0 &&
            tc_map_find(&sink->text_columns, layout->names.keys.items[at]) != TC_MAP_MISSING) {
            *name = tc_map_text(&layout->names, at);
        }
    }
    return TC_OK;
}

tc_status tc_csv_differing_column(tc_input *input, const tc_csv_layout *layout,
                                  const tc_row_sink *sink, const uint64_t lines[2],
                                  const char **name)
{
    tc_csv csv = {0};
    uint64_t *hashes;
    *name = "COLUMN";
    TC_TRY(TC_NEW(hashes, layout->names.keys.count));
    tc_status status = tc_csv_layout_start(layout, input, &csv);
    TC_THEN(status, compare_rows(layout, sink, lines, &csv, hashes, name));
    tc_csv_free(&csv);
    free(hashes);
    return status;
}
