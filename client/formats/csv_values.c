#include "client/formats/csv_values.h"

#include "base/text.h"

#include <stdio.h>

#define BAD_ROW(v, ...) TC_BAD_LINE((v)->csv->input, (v)->csv->line, __VA_ARGS__)

tc_status tc_csv_values_start(tc_csv_values *values, tc_row_sink *sink)
{
    const tc_map *names = &values->layout->names;
    char given = values->options->decimal_mark;
    values->mark = (char)(given != 0 ? given : '.');
    values->mark_known = given != 0 || values->csv->input->has_typed_fraction;
    values->mark_sure = values->mark_known || values->layout->header.separator == ',';
    TC_TRY(TC_NEW(values->columns, names->keys.count));
    for (size_t at = 0; at < names->keys.count; at++) {
        TC_TRY(tc_row_sink_column(sink, names->keys.items[at], &values->columns[at].number));
    }
    return TC_OK;
}

void tc_csv_values_free(tc_csv_values *values)
{
    free(values->columns);
    tc_first_units_free(&values->first_units);
    tc_buf_free(&values->scratch);
}

static char other_mark(const tc_csv_values *v)
{
    return v->mark == '.' ? ',' : '.';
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
static bool read_typeset(const tc_csv_values *v, tc_bytes cell, tc_value *value)
{
    if (!tc_cell_typeset_number(cell, v->mark, value)) {
        return false;
    }
    size_t others = count_of(cell, other_mark(v));
    return others == 0 || v->options->decimal_mark != 0 || count_of(cell, v->mark) > 0 ||
           (others > 1 && v->mark == '.');
}

static void weigh_mark(tc_csv_values *v, tc_bytes cell, tc_csv_column *column)
{
    tc_value value;
    if (!v->mark_known || count_of(cell, v->mark) == 0) {
        column->has_unmarked = true;
    } else if (!tc_cell_typeset_number(cell, other_mark(v), &value) || value.type != TC_TYPE_INT) {
        v->mark_sure = true;
    } else if (column->doubtful_line == 0) {
        column->doubtful_line = v->csv->line;
    }
}

/* The first number with a decimal mark settles it for the file. */
static tc_status read_value(tc_csv_values *v, tc_bytes cell, tc_cell_kind *kind, tc_value *value)
{
    const uint8_t *end = cell.data + cell.len;
    if (tc_quick_number(cell.data, end, v->mark, value) == end) {
        *kind = TC_CELL_NUMBER;
        v->mark_known |= value->type == TC_TYPE_DOUBLE;
        return TC_OK;
    }
    *kind = tc_cell_value(cell, v->mark, value);
    *kind = *kind == TC_CELL_TEXT && read_typeset(v, cell, value) ? TC_CELL_NUMBER : *kind;
    if (*kind == TC_CELL_NUMBER && !v->mark_known) {
        v->mark_known = count_of(cell, '.') + count_of(cell, ',') > 0;
    }
    char other = other_mark(v);
    if (*kind != TC_CELL_TEXT || count_of(cell, other) != 1 ||
        !(tc_number_parse(cell, other, value) || tc_cell_typeset_number(cell, other, value))) {
        return TC_OK;
    }
    if (v->mark_known) {
        return BAD_ROW(
            v, "'%.*s' has another decimal mark than the '%c' in use; %s", TC_QUOTE(cell), v->mark,
            v->options->decimal_mark != 0 ? "correct it, or see --skip"
                                          : "if one of the two sets thousands apart, name the "
                                            "other with --decimal point or --decimal comma");
    }
    if (v->layout->header.separator == ',') {
        return BAD_ROW(v,
                       "the comma in '%.*s' could mark decimals or thousands; say which with "
                       "--decimal comma or --decimal point",
                       TC_QUOTE(cell));
    }
    v->mark = other;
    v->mark_known = true;
    *kind = TC_CELL_NUMBER;
    return TC_OK;
}

/* Brings a value to the first unit of its column and stream. One that has another kind is text. */
static tc_status take_unit(tc_csv_values *v, size_t at, tc_bytes stream, tc_bytes unit,
                           tc_cell_kind *kind, tc_value *value)
{
    tc_bytes first;
    v->scratch.len = 0;
    tc_buf_u64(&v->scratch, at);
    tc_buf_put(&v->scratch, stream);
    TC_TRY(tc_buf_status(&v->scratch));
    TC_TRY(tc_first_units_add(&v->first_units, tc_buf_view(&v->scratch), unit, &first));
    bool differs = !tc_bytes_equal(unit, first);
    *kind = differs && !tc_unit_convert(unit, first, value) ? TC_CELL_TEXT : TC_CELL_NUMBER;
    v->columns[at].with_units += *kind == TC_CELL_NUMBER;
    v->columns[at].converted += *kind == TC_CELL_NUMBER && differs;
    return TC_OK;
}

tc_status tc_csv_values_read_any(tc_csv_values *values, size_t at, tc_bytes stream,
                                 tc_cell_kind *kind, tc_value *value)
{
    tc_bytes cell = values->csv->cells.items[at], number = cell, unit = {0},
             name = values->layout->names.keys.items[at];
    tc_csv_column *column = &values->columns[at];
    *kind = TC_CELL_MISSING;
    if (cell.len == 0 || tc_read_options_omit(values->options, name, cell, (tc_value){0})) {
        return TC_OK;
    }
    TC_TRY(read_value(values, cell, kind, value));
    if (*kind == TC_CELL_TEXT && tc_unit_split(cell, &values->scratch, &unit)) {
        TC_TRY(tc_buf_status(&values->scratch));
        number = tc_buf_view(&values->scratch);
        TC_TRY(read_value(values, number, kind, value));
    }
    if (*kind == TC_CELL_NUMBER &&
        tc_read_options_omit(values->options, name, (tc_bytes){0}, *value)) {
        *kind = TC_CELL_MISSING;
    }
    if (*kind == TC_CELL_NUMBER && !values->mark_sure) {
        weigh_mark(values, number, column);
    }
    if (*kind == TC_CELL_NUMBER && number.data != cell.data) {
        TC_TRY(take_unit(values, at, stream, unit, kind, value));
    }
    column->numbers += *kind == TC_CELL_NUMBER;
    if (*kind == TC_CELL_TEXT && column->texts++ == 0) {
        column->first_text_line = values->csv->line;
        snprintf(column->first_text, sizeof column->first_text, "%.*s",
                 (int)tc_text_cut(cell, TC_MIN(cell.len, sizeof column->first_text - 1)),
                 (const char *)cell.data);
    }
    values->is_plain = values->mark_sure && values->options->missing_values.count == 0;
    return TC_OK;
}

/* Where every mark is followed by three digits, 1,200 beside 950 is likely to be the larger. */
static tc_status judge_mark(const tc_csv_values *v, const tc_csv_column *column, const char *name)
{
    char separator = v->layout->header.separator;
    bool usual = v->mark == '.' || separator == ';' || separator == TC_TRANSCRIPT_SEPARATOR;
    if (v->mark_sure || column->doubtful_line == 0 || (usual && !column->has_unmarked)) {
        return TC_OK;
    }
    return TC_BAD_LINE(v->csv->input, column->doubtful_line,
                       "the '%c' in column '%s' could mark decimals or thousands; name the decimal "
                       "mark with --decimal point or --decimal comma",
                       v->mark, name);
}

static bool is_text(const tc_csv_column *column)
{
    return column->texts > 0 &&
           column->texts + column->with_units > column->numbers - column->with_units;
}

static tc_status judge_column(const tc_csv_values *v, size_t at, tc_row_sink *sink)
{
    const tc_csv_column *column = &v->columns[at];
    const char *name = tc_map_text(&v->layout->names, at);
    if (is_text(column)) {
        if (column->with_units >= column->texts) {
            TC_NOTE(&sink->notes,
                    "column '%.80s' counts as text, since '%s' in %s is no number in its first "
                    "unit; if that is no reading, use --missing '%s'",
                    name, column->first_text,
                    tc_input_name_line(v->csv->input, column->first_text_line).text,
                    column->first_text);
        }
        return tc_map_add(&sink->text_columns, tc_bytes_text(name), &(size_t){0});
    }
    if (column->texts > 0) {
        return TC_BAD_LINE(v->csv->input, column->first_text_line,
                           "'%s' in column '%s' is not a number; correct it, use --missing '%s' if "
                           "it stands for no "
                           "reading, or leave the column out with --skip",
                           column->first_text, name, column->first_text);
    }
    if (column->converted > 0) {
        TC_NOTE(&sink->notes,
                "in column '%.80s', %llu value%s had another prefix, and now have the unit of the "
                "first",
                name, (unsigned long long)column->converted, TC_PLURAL(column->converted));
    }
    TC_TRY(judge_mark(v, column, name));
    return column->numbers > 0 ? tc_row_sink_unit(sink, (tc_bytes){0}, column->number,
                                                  tc_map_text(&v->layout->units, at))
                               : TC_OK;
}

tc_status tc_csv_values_judge(tc_csv_values *values, tc_row_sink *sink)
{
    sink->decimal_mark = values->mark;
    for (size_t at = 0; at < values->layout->names.keys.count; at++) {
        TC_TRY(judge_column(values, at, sink));
    }
    for (size_t i = 0; i < values->first_units.places.keys.count; i++) {
        tc_cursor key = tc_cursor_over(values->first_units.places.keys.items[i]);
        const tc_csv_column *column = &values->columns[tc_cursor_u64(&key)];
        TC_TRY(is_text(column) ? TC_OK
                               : tc_row_sink_unit(sink, key.rest, column->number,
                                                  tc_map_text(&values->first_units.units, i)));
    }
    return TC_OK;
}
