/* csv_values: reads the cells of a CSV file's columns of numbers, with their decimal mark and
 * units.
 *
 * Whether a column holds text or numbers is decided by the whole file: it is text if most of its
 * cells are, and any text in a column of plain numbers is a bad row. */
#ifndef TC_CLIENT_FORMATS_CSV_VALUES_H
#define TC_CLIENT_FORMATS_CSV_VALUES_H

#include "client/formats/csv_layout.h"
#include "client/formats/quick.h"
#include "client/formats/unit.h"

typedef struct {
    uint32_t number; /* in the sink */
    uint64_t numbers, with_units, converted, texts, first_text_line;
    char first_text[48];
    bool has_unmarked;      /* a number without a mark, seen while the mark was in doubt */
    uint64_t doubtful_line; /* of a number whose mark could set thousands apart */
    double sum;
} tc_csv_column;

typedef struct {
    const tc_csv_layout *layout;
    const tc_read_options *options;
    const tc_csv *csv;
    tc_csv_column *columns; /* one for each cell */
    char mark;              /* the decimal mark */
    bool mark_known;        /* from the options, or from a number that had one */
    bool mark_sure;         /* from the options, or from a number such as 1,5 and unlike 1,500 */
    bool is_plain;          /* the mark is sure, and no value is declared missing */
    tc_first_units first_units; /* by a cell's place and a stream's name */
    tc_buf scratch;
} tc_csv_values;

/* For one whose first three members are set. Free it whatever this returns. */
TC_MUST_CHECK tc_status tc_csv_values_start(tc_csv_values *values, tc_row_sink *sink);
void tc_csv_values_free(tc_csv_values *values);

TC_MUST_CHECK tc_status tc_csv_values_read_any(tc_csv_values *values, size_t at, tc_bytes stream,
                                               tc_cell_kind *kind, tc_value *value);

/* Reads a cell of the current row, which is for this stream. */
static inline TC_MUST_CHECK tc_status tc_csv_values_read(tc_csv_values *values, size_t at,
                                                         tc_bytes stream, tc_cell_kind *kind,
                                                         tc_value *value)
{
    tc_bytes cell = values->csv->cells.items[at];
    if (values->is_plain && tc_quick_number(cell.data, cell.data + cell.len, values->mark, value) ==
                                cell.data + cell.len) {
        values->mark_known |= value->type == TC_TYPE_DOUBLE;
        values->columns[at].numbers++;
        *kind = TC_CELL_NUMBER;
        return TC_OK;
    }
    return tc_csv_values_read_any(values, at, stream, kind, value);
}

/* After the last row: tells the sink which columns are text, and the others' units. */
TC_MUST_CHECK tc_status tc_csv_values_judge(tc_csv_values *values, tc_row_sink *sink);

#endif
