#include "client/formats/csv_reader.h"

#include "base/checksum.h"
#include "base/limits.h"
#include "base/text.h"
#include "client/formats/csv_values.h"

#include <stdio.h>

typedef enum {
    PASSED_TIMELESS,
    PASSED_TOTAL,
    PASSED_PROSE,
    PASSED_FOOTER,
    PASSED_KINDS
} passed_kind;

typedef struct {
    uint64_t count, first_line;
} passed_rows;

typedef struct {
    const tc_csv_layout *layout;
    const tc_read_options *options;
    tc_row_sink *sink;
    tc_csv csv;
    tc_csv_values values;
    tc_row_cell *cells;
    tc_buf joined, stream;
    size_t stem_len;
    tc_series_note stem_note;
    tc_quick_day day;
    tc_arena texts; /* of the row */

    uint64_t rows;
    int64_t earliest_s, latest_s;
    uint32_t first_text_hash, last_text_hash;
    passed_rows passed[PASSED_KINDS];
    uint64_t footer_names_line, footer_readings; /* where it is a table of its own */
    char footer_error[TC_ERROR_BYTES]; /* what is wrong with the footer, should a row follow it */
} reader;

#define BAD_ROW(r, ...) TC_BAD_LINE((r)->csv.input, (r)->csv.line, __VA_ARGS__)

static tc_status read_time_text(reader *r, tc_wall_time *wall)
{
    static const char *const orders[] = {"", " with the day first (see --date-order)",
                                         " with the month first (see --date-order)",
                                         " with the year first (see --date-order)"};
    const tc_csv_time *form = &r->layout->time;
    tc_bytes text = tc_csv_time_text(form, &r->csv, &r->joined);
    int64_t time_ns;
    tc_cell_time time;
    if (tc_quick_day_read(&r->day, text, wall)) {
        return TC_OK;
    }
    if (form->unix_unit_ns != 0 && (tc_quick_unix_time(text, form->unix_unit_ns, &time_ns) ||
                                    tc_cell_unix_time(text, form->unix_unit_ns, &time_ns))) {
        *wall = tc_wall_time_at(time_ns);
        return TC_OK;
    }
    if (form->unix_unit_ns != 0 || !tc_cell_date(text, form->order, &time)) {
        return BAD_ROW(r, "'%.*s' in column '%s' is not a valid time%s", TC_QUOTE(text),
                       tc_map_text(&r->layout->names, form->cells[0]),
                       form->unix_unit_ns != 0 ? "; --precision sets the unit of Unix times"
                                               : orders[form->order]);
    }
    if (time.needs_order && form->order == TC_ORDER_UNKNOWN) {
        return BAD_ROW(r,
                       "'%.*s' is not written like the dates before it; say how with --date-order",
                       TC_QUOTE(text));
    }
    *wall = time.wall;
    tc_quick_day_learn(&r->day, text, wall);
    return TC_OK;
}

static tc_status read_time(reader *r, tc_row *row)
{
    const tc_csv_time *form = &r->layout->time;
    if (form->count == 0) {
        row->time = tc_wall_time_at(r->options->arrival_ns);
        row->lacks_time = true;
        return TC_OK;
    }
    TC_TRY(read_time_text(r, &row->time));
    size_t bad = form->text_count < form->count
                     ? tc_csv_time_add_numbers(form, &r->csv, &row->time, &row->elapsed_s)
                     : 0;
    return bad == 0 ? TC_OK
                    : BAD_ROW(r, "'%.*s' in column '%s' is not a valid part of a time",
                              TC_QUOTE(tc_csv_cell(&r->csv, form->cells[bad])),
                              tc_map_text(&r->layout->names, form->cells[bad]));
}

/* ---- Rows that are no readings ---- */

static void pass_over(reader *r, passed_kind kind)
{
    passed_rows *passed = &r->passed[kind];
    passed->first_line = passed->count++ == 0 ? r->csv.line : passed->first_line;
}

static bool names_a_total(tc_bytes cell)
{
    tc_cursor in = tc_cursor_over(cell);
    return tc_text_is_among(tc_text_letters(&in),
                            "total|totals|subtotal|grand|sum|summe|gesamt|totaal|totale|totaux|"
                            "somme|suma|average|mean|durchschnitt");
}

/* Whether it was meant as a time or a number, and so is a mistake and no label. */
static bool is_mostly_digits(tc_bytes cell)
{
    size_t digits = 0, letters = 0;
    for (size_t i = 0; i < cell.len; i++) {
        digits += tc_is_digit(cell.data[i]);
        letters += tc_is_letter(cell.data[i]);
    }
    return digits > letters && !tc_is_letter(cell.data[0]) && cell.data[0] != '#';
}

static void add_to_footer(reader *r)
{
    bool has_date = false, has_number = false;
    tc_value value;
    TC_EACH (cell, &r->csv.cells) {
        bool is_number = tc_cell_number_with_either_mark(*cell, &value);
        has_number |= is_number;
        has_date |= !is_number && tc_cell_date(*cell, TC_ORDER_UNKNOWN, &(tc_cell_time){0});
    }
    r->footer_names_line =
        r->footer_readings == 0 && !has_date && !has_number ? r->csv.line : r->footer_names_line;
    r->footer_readings += has_date && has_number;
    pass_over(r, PASSED_FOOTER);
}

/* The header chooses one table, and the others are its footer. */
static tc_status check_footer(const reader *r, bool has_row_after)
{
    bool is_table = r->footer_names_line > 0 && r->footer_readings + has_row_after > 0 &&
                    r->layout->header.line > 0 && r->rows > 0;
    if (is_table && r->options->header_line == 0) {
        return TC_BAD_LINE(
            r->csv.input, r->footer_names_line,
            "another table starts here; choose one with --header %llu or --header %llu",
            (unsigned long long)r->layout->header.line, (unsigned long long)r->footer_names_line);
    }
    return !is_table && r->passed[PASSED_FOOTER].count > 0 && (has_row_after || r->rows == 0)
               ? TC_FAIL(
                     TC_ERR_INVALID, "%s%s", r->footer_error,
                     r->rows < 10 && r->layout->header.line > 0
                         ? "; if the table starts further down, name its header with --header LINE"
                         : "")
               : TC_OK;
}

/* For a row whose width or time is wrong, with that as the thread's message. */
static tc_status judge_other_row(reader *r)
{
    const tc_csv_time *form = &r->layout->time;
    size_t filled = 0, width = r->layout->names.keys.count;
    bool has_time = false, lacks_time = form->count > 0;
    tc_value value;
    TC_EACH (cell, &r->csv.cells) {
        filled += cell->len > 0;
    }
    for (size_t i = 0; i < form->count; i++) {
        tc_bytes cell = tc_csv_cell(&r->csv, form->cells[i]);
        has_time |= is_mostly_digits(cell) || tc_cell_date(cell, form->order, &(tc_cell_time){0});
        lacks_time &= tc_cell_value(cell, '.', &value) == TC_CELL_MISSING;
    }
    tc_bytes first = r->csv.cells.items[0], label = tc_csv_cell(&r->csv, form->cells[0]);
    bool is_whole = r->csv.cells.count >= width || r->csv.separator == TC_TRANSCRIPT_SEPARATOR;
    if (r->passed[PASSED_FOOTER].count > 0) {
        add_to_footer(r);
    } else if (tc_csv_layout_hash(&r->csv) == r->layout->names_hash) {
        return TC_OK;
    } else if (names_a_total(label) || (names_a_total(first) && !is_mostly_digits(label))) {
        pass_over(r, PASSED_TOTAL);
    } else if (has_time || form->count == 0 || (!is_whole && is_mostly_digits(first))) {
        return TC_ERR_INVALID;
    } else if (filled == 1 && first.len > 0 && !is_mostly_digits(first)) {
        pass_over(r, PASSED_PROSE);
    } else if (lacks_time && is_whole) {
        pass_over(r, PASSED_TIMELESS);
    } else {
        snprintf(r->footer_error, sizeof r->footer_error, "%s", tc_last_error());
        add_to_footer(r);
    }
    return TC_OK;
}

/* Some exports stamp their total with the start or the end of the period, so that it would replace
 * a reading. Two readings add up to a third too often by chance, unless its text, such as the end
 * of its period, is another. */
static bool is_stamped_total(const reader *r, const tc_row *row)
{
    bool adds_up = false;
    for (size_t at = 0, cell = 0; at < r->layout->names.keys.count && cell < row->cell_count;
         at++) {
        const tc_csv_column *column = &r->values.columns[at];
        if (column->number == row->cells[cell].column) {
            double value = tc_value_to_double(row->cells[cell++].value),
                   before = column->sum - value;
            adds_up |= column->numbers > (row->text_hash != r->first_text_hash ? 2U : 3U) &&
                       value != 0 && fabs(before - value) <= 0.002 * fabs(value);
        }
    }
    return adds_up;
}

static void note_passed_rows(const reader *r)
{
    static const char *const kinds[] = {" without a time", " with a total", " of text",
                                        " after the last time, as a footer"};
    for (passed_kind kind = 0; kind < PASSED_KINDS; kind++) {
        const passed_rows *passed = &r->passed[kind];
        if (passed->count > 0) {
            TC_NOTE(&r->sink->notes, "passed over %llu row%s%s (%s%s)",
                    (unsigned long long)passed->count, TC_PLURAL(passed->count), kinds[kind],
                    passed->count > 1 ? "the first is " : "",
                    tc_input_name_line(r->csv.input, passed->first_line).text);
        }
    }
}

/* ---- Readings ---- */

static tc_status take_cell(reader *r, size_t at, tc_row *row)
{
    tc_cell_kind kind;
    tc_row_cell *next = &r->cells[row->cell_count];
    TC_TRY(tc_csv_values_read(&r->values, at, row->stream, &kind, &next->value));
    if (kind == TC_CELL_NUMBER) {
        tc_csv_column *column = &r->values.columns[at];
        column->sum +=
            next->value.type == TC_TYPE_INT ? (double)next->value.as.i : next->value.as.d;
        next->column = column->number;
        row->cell_count++;
    } else if (kind == TC_CELL_TEXT) {
        row->text_hash += (uint32_t)(tc_checksum(r->csv.cells.items[at]) * (2 * at + 1));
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
    row->has_text = true;
    r->cells[row->cell_count++] = (tc_row_cell){r->values.columns[at].number,
                                                .value = tc_value_text((const char *)cell.data)};
    return TC_OK;
}

static tc_status name_stream(reader *r, size_t count, tc_row *row)
{
    r->stream.len = r->stem_len;
    for (size_t at = 0; at < count && r->options->tag_columns.count > 0; at++) {
        if (r->layout->roles[at] == TC_ROLE_TAG) {
            tc_row_name_label(r->layout->names.keys.items[at], r->csv.cells.items[at], &r->stream);
        }
    }
    row->stream = tc_buf_view(&r->stream);
    row->note = r->stream.len == r->stem_len ? &r->stem_note : NULL;
    return tc_buf_status(&r->stream);
}

static tc_status read_row(reader *r)
{
    size_t width = r->layout->names.keys.count, count = r->csv.cells.count;
    while (count > width && r->csv.cells.items[count - 1].len == 0) {
        count--;
    }
    tc_row row = {.line = r->csv.line, .cells = r->cells};
    bool fits = count == width || (count < width && r->csv.separator == TC_TRANSCRIPT_SEPARATOR);
    if ((fits ? read_time(r, &row)
              : BAD_ROW(r, "the row has %zu cells, and the header %zu", count, width)) != TC_OK) {
        return judge_other_row(r);
    }
    if (r->passed[PASSED_FOOTER].count > 0) {
        TC_TRY(check_footer(r, true));
        add_to_footer(r);
        return TC_OK;
    }
    TC_TRY(name_stream(r, count, &row));
    if (r->texts.blocks != NULL) {
        tc_arena_free(&r->texts);
    }
    for (size_t at = 0; at < count; at++) {
        if (r->layout->roles[at] == TC_ROLE_VALUE) {
            TC_TRY(take_cell(r, at, &row));
        } else if (r->layout->roles[at] == TC_ROLE_TEXT) {
            TC_TRY(take_text(r, at, &row));
        }
    }
    int64_t time_s = row.time.local_s + row.elapsed_s;
    bool is_at_an_end =
        time_s == r->earliest_s || (time_s == r->latest_s && row.text_hash == r->first_text_hash &&
                                    row.text_hash != r->last_text_hash);
    r->last_text_hash = row.text_hash;
    if (is_at_an_end && r->earliest_s < r->latest_s && r->stream.len == r->stem_len &&
        is_stamped_total(r, &row)) {
        pass_over(r, PASSED_TOTAL);
        return TC_OK;
    }
    r->earliest_s = TC_MIN(r->earliest_s, time_s);
    r->latest_s = TC_MAX(r->latest_s, time_s);
    r->first_text_hash = r->rows++ == 0 ? row.text_hash : r->first_text_hash;
    return tc_row_put(r->sink, r->csv.input, &row);
}

static tc_status read_rows(reader *r, tc_input *input)
{
    TC_TRY(tc_csv_layout_start(r->layout, input, &r->csv));
    TC_TRY(tc_csv_values_start(&r->values, r->sink));
    TC_TRY(TC_NEW(r->cells, r->layout->names.keys.count));
    tc_buf_put(&r->stream, tc_bytes_text(r->options->stream));
    r->stem_len = r->stream.len;
    do {
        TC_TRY(tc_csv_next(&r->csv));
        TC_TRY(r->csv.cells.count > 0 ? read_row(r) : TC_OK);
    } while (r->csv.cells.count > 0);
    TC_TRY(check_footer(r, false));
    tc_buf_put(&r->sink->notes, tc_buf_view(&r->layout->notes));
    note_passed_rows(r);
    return tc_csv_values_judge(&r->values, r->sink);
}

tc_status tc_csv_read(tc_input *input, const tc_csv_layout *layout, const tc_read_options *options,
                      tc_row_sink *sink)
{
    reader r = {layout,
                options,
                sink,
                .values = {layout, options, .csv = &r.csv},
                .earliest_s = INT64_MAX,
                .latest_s = INT64_MIN};
    tc_status status = read_rows(&r, input);
    tc_csv_free(&r.csv);
    tc_csv_values_free(&r.values);
    tc_buf_free(&r.joined);
    tc_arena_free(&r.texts);
    tc_buf_free(&r.stream);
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
