#include "client/formats/csv_layout.h"

#include "base/number.h"

enum {
    MAX_CELLS = 8192
};

#define NO_COLUMN TC_MAP_MISSING

/* What the first rows hold in one column. */
typedef struct {
    size_t filled, date_times, dates, clocks, numbers;
    double largest;
} sample_counts;

void tc_csv_layout_free(tc_csv_layout *layout)
{
    tc_map_free(&layout->names);
    free(layout->roles);
    TC_VEC_FREE(&layout->time_cells);
}

tc_status tc_csv_layout_start(const tc_csv_layout *layout, tc_input *input, tc_csv *csv)
{
    return tc_csv_start_at(input, layout->header.separator, layout->header.rows_line, csv);
}

tc_bytes tc_csv_layout_time(const tc_csv_layout *layout, const tc_csv *csv, tc_buf *joined)
{
    joined->len = 0;
    TC_EACH (at, &layout->time_cells) {
        tc_bytes cell = *at < csv->cells.count ? csv->cells.items[*at] : tc_bytes_text("");
        if (layout->time_cells.count == 1) {
            return cell;
        }
        tc_buf_put(joined, tc_bytes_text(joined->len > 0 ? " " : ""));
        tc_buf_put(joined, cell);
    }
    return tc_bytes_text(tc_buf_text(joined));
}

static tc_status add_name(tc_csv_layout *layout, tc_bytes cell, tc_buf *name)
{
    size_t position = layout->names.keys.count, number;
    name->len = 0;
    cell = tc_csv_plain_name(cell);
    for (size_t i = 0; i < cell.len; i++) {
        if (cell.data[i] != '\r') {
            tc_buf_u8(name, cell.data[i] == '\n' || cell.data[i] == '\t' ? ' ' : cell.data[i]);
        }
    }
    if (name->len == 0) {
        tc_buf_printf(name, "column %zu", position + 1);
    }
    size_t plain_len = name->len;
    for (size_t copy = 2;
         !name->failed && tc_map_find(&layout->names, tc_buf_view(name)) != TC_MAP_MISSING;
         copy++) {
        name->len = plain_len;
        tc_buf_printf(name, " (%zu)", copy);
    }
    TC_TRY(tc_buf_status(name));
    return tc_map_add(&layout->names, tc_buf_view(name), &number);
}

/* An export calls its first column "time", whatever the stream's own columns are called. */
static bool first_yields_its_name(const tc_csv *csv)
{
    size_t times = 0;
    TC_EACH (cell, &csv->cells) {
        times += tc_bytes_equal(*cell, tc_bytes_text("time"));
    }
    return times == 2 && tc_bytes_equal(csv->cells.items[0], tc_bytes_text("time"));
}

static tc_status read_header(tc_input *input, const tc_read_options *options, tc_csv_layout *layout,
                             tc_csv *csv, tc_buf *scratch)
{
    const tc_csv_header *header = &layout->header;
    bool named = header->line > 0;
    TC_TRY(tc_csv_start_at(input, header->separator,
                           named ? header->line : TC_MAX(header->rows_line, options->header_line),
                           csv));
    TC_TRY(tc_csv_next(csv));
    size_t count = csv->cells.count;
    if (count < 2 || count > MAX_CELLS) {
        return count == 0 ? TC_FAIL(TC_ERR_INVALID, "%s is empty%s", input->name,
                                    options->header_line > 0 ? " from the --header line on" : "")
                          : TC_BAD_LINE(input, csv->line,
                                        "expected line protocol, or a header with 2 to %d columns "
                                        "separated by commas, semicolons, tabs or bars",
                                        MAX_CELLS);
    }
    while (count > TC_MAX(header->width, (size_t)2) && csv->cells.items[count - 1].len == 0) {
        count--;
    }
    TC_TRY(TC_NEW(layout->roles, count + 1));
    /* R and pandas write row names in a first column without a name. */
    tc_bytes first = csv->cells.items[0];
    if (named && (header->omits_row_name || first.len == 0 || tc_text_is(first, "Unnamed: 0"))) {
        layout->roles[0] = TC_ROLE_SKIPPED;
    }
    if (options->time_columns.count == 0 && first_yields_its_name(csv)) {
        csv->cells.items[0] = tc_bytes_text("time (1)");
    }
    if (header->omits_row_name) {
        TC_TRY(add_name(layout, tc_bytes_text(""), scratch));
    }
    for (size_t i = 0; i < count; i++) {
        TC_TRY(add_name(layout, named ? csv->cells.items[i] : tc_bytes_text(""), scratch));
    }
    return TC_OK;
}

static tc_status assign_roles(const tc_input *input, const tc_names *names, tc_column_role role,
                              tc_csv_layout *layout)
{
    TC_EACH (name, names) {
        size_t column = tc_map_find(&layout->names, tc_bytes_text(*name));
        for (size_t i = 0; column == NO_COLUMN && i < layout->names.keys.count; i++) {
            column = tc_text_is(layout->names.keys.items[i], *name) ? i : column;
        }
        if (column == NO_COLUMN) {
            return TC_BAD_LINE(input, TC_MAX(layout->header.line, 1U), "there is no column '%s'",
                               *name);
        }
        layout->roles[column] = role;
        if (role == TC_ROLE_TIME) {
            TC_TRY(TC_PUSH(&layout->time_cells, column));
        }
    }
    return TC_OK;
}

static tc_status take_sample_counts(tc_input *input, const tc_csv_layout *layout, tc_csv *csv,
                                    sample_counts *columns, size_t *rows)
{
    TC_TRY(tc_csv_layout_start(layout, input, csv));
    for (*rows = 0; *rows < TC_CSV_SAMPLE_ROWS; ++*rows) {
        TC_TRY(tc_csv_next(csv));
        if (csv->cells.count == 0) {
            break;
        }
        for (size_t i = 0; i < TC_MIN(csv->cells.count, layout->names.keys.count); i++) {
            tc_bytes cell = csv->cells.items[i];
            tc_cell_time time;
            tc_value value;
            bool dated = tc_cell_date(cell, TC_ORDER_UNKNOWN, &time);
            columns[i].filled += cell.len > 0;
            columns[i].date_times += dated && time.has_clock;
            columns[i].dates += dated;
            columns[i].clocks += tc_cell_is_clock(cell);
            if (tc_number_parse(cell, '.', &value) || tc_number_parse(cell, ',', &value)) {
                columns[i].numbers++;
                columns[i].largest = fmax(columns[i].largest, fabs(tc_value_to_double(value)));
            }
        }
    }
    return TC_OK;
}

/* Digits alone are dates only if all of them are: some Unix times happen to spell one. */
static bool holds_dates(const sample_counts *column)
{
    return column->dates > 0 &&
           (2 * column->numbers > column->filled ? column->dates == column->filled
                                                 : 2 * column->dates >= column->filled);
}

/* How well a column would do as the time; zero for not at all. */
static int rank_as_time(const tc_csv_layout *layout, const sample_counts *columns, size_t at)
{
    const sample_counts *column = &columns[at];
    bool named = tc_csv_sounds_like_time(layout->names.keys.items[at]);
    bool numeric = 2 * column->numbers > column->filled, large = column->largest >= 1e8;
    if (layout->roles[at] == TC_ROLE_TAG || layout->roles[at] == TC_ROLE_TEXT ||
        (numeric && !named && at > 0)) {
        return 0;
    }
    if (holds_dates(column)) {
        return (column->date_times > 0 ? 8 : 4) + named - 2 * (numeric && !named);
    }
    return !numeric ? 0 : named && large ? 6 : large ? 2 : named;
}

static tc_status choose_time(const tc_input *input, const sample_counts *columns,
                             tc_csv_layout *layout)
{
    size_t count = layout->names.keys.count, best = NO_COLUMN;
    int best_rank = 0;
    for (size_t i = 0; i < count; i++) {
        int rank = rank_as_time(layout, columns, i);
        best = rank > best_rank ? i : best;
        best_rank = TC_MAX(best_rank, rank);
    }
    if (best == NO_COLUMN) {
        return TC_BAD_LINE(input, layout->header.rows_line,
                           "no column holds times; name it with --time COLUMN");
    }
    layout->roles[best] = TC_ROLE_TIME;
    TC_TRY(TC_PUSH(&layout->time_cells, best));
    for (size_t step = 1;
         step < count && holds_dates(&columns[best]) && columns[best].date_times == 0; step++) {
        size_t i = (best + step) % count;
        if (2 * columns[i].clocks > columns[i].filled && layout->roles[i] == TC_ROLE_VALUE) {
            layout->roles[i] = TC_ROLE_TIME;
            return TC_PUSH(&layout->time_cells, i);
        }
    }
    return TC_OK;
}

/* Reads on until a date can be in only one order. */
static tc_status find_date_order(tc_input *input, tc_csv_layout *layout, tc_csv *csv,
                                 tc_buf *joined)
{
    uint64_t doubtful_line = 0;
    TC_TRY(tc_csv_layout_start(layout, input, csv));
    for (size_t row = 0;
         layout->date_order == TC_ORDER_UNKNOWN && (row < TC_CSV_SAMPLE_ROWS || doubtful_line > 0);
         row++) {
        TC_TRY(tc_csv_next(csv));
        if (csv->cells.count == 0) {
            return doubtful_line == 0
                       ? TC_OK
                       : TC_BAD_LINE(input, doubtful_line,
                                     "the dates could be day first or month first; "
                                     "say which with --date-order dmy or --date-order mdy");
        }
        tc_bytes text = tc_csv_layout_time(layout, csv, joined);
        tc_cell_time time;
        if (tc_cell_date(text, TC_ORDER_UNKNOWN, &time)) {
            layout->date_order = time.only_order;
            doubtful_line = doubtful_line == 0 && time.needs_order ? csv->line : doubtful_line;
            /* A day such as 01/01 settles nothing, however many rows it has. */
            row = time.year_first ? row : 0;
        }
    }
    return TC_OK;
}

/* Spreadsheets count days from 1900. Read as seconds, their dates would all be 1970-01-01. */
static tc_status refuse_day_numbers(const tc_input *input, const tc_csv_layout *layout,
                                    const sample_counts *column)
{
    const double day_of_1970 = 25569, day_of_2100 = 73051;
    const char *name = tc_map_text(&layout->names, layout->time_cells.items[0]);
    bool named_date = strncasecmp(name, "dat", 3) == 0;
    if ((column->largest < day_of_1970 && !named_date) || column->largest >= day_of_2100) {
        return TC_OK;
    }
    return TC_BAD_LINE(input, layout->header.line,
                       "times such as %g in column '%s' look like a spreadsheet's day numbers; "
                       "save them as dates, or use --precision s if they are seconds",
                       column->largest, name);
}

static tc_status find_time(tc_input *input, const tc_read_options *options, tc_csv_layout *layout,
                           tc_csv *csv, sample_counts *columns)
{
    size_t rows;
    TC_TRY(take_sample_counts(input, layout, csv, columns, &rows));
    if (rows == 0) {
        return TC_FAIL(TC_ERR_INVALID, "%s has a header and no rows", input->name);
    }
    if (layout->time_cells.count == 0) {
        TC_TRY(choose_time(input, columns, layout));
    }
    const sample_counts *column = &columns[layout->time_cells.items[0]];
    if (layout->time_cells.count == 1 && 2 * column->numbers > column->filled &&
        (options->precision_ns != 0 || !holds_dates(column))) {
        if (options->precision_ns == 0) {
            TC_TRY(refuse_day_numbers(input, layout, column));
        }
        layout->unix_time_unit_ns = options->precision_ns != 0
                                        ? options->precision_ns
                                        : tc_cell_unix_time_unit(column->largest);
    }
    return TC_OK;
}

tc_status tc_csv_layout_find(tc_input *input, const tc_read_options *options, tc_csv_layout *layout)
{
    tc_csv csv = {0};
    tc_buf scratch = {0};
    sample_counts *columns = NULL;
    *layout = (tc_csv_layout){.date_order = options->date_order};
    tc_status status = tc_csv_header_find(input, options->header_line, &layout->header);
    TC_THEN(status, read_header(input, options, layout, &csv, &scratch));
    TC_THEN(status, assign_roles(input, &options->skipped_columns, TC_ROLE_SKIPPED, layout));
    TC_THEN(status, assign_roles(input, &options->text_columns, TC_ROLE_TEXT, layout));
    TC_THEN(status, assign_roles(input, &options->tag_columns, TC_ROLE_TAG, layout));
    TC_THEN(status, assign_roles(input, &options->time_columns, TC_ROLE_TIME, layout));
    TC_THEN(status, TC_NEW(columns, layout->names.keys.count));
    TC_THEN(status, find_time(input, options, layout, &csv, columns));
    if (status == TC_OK && layout->unix_time_unit_ns == 0) {
        status = find_date_order(input, layout, &csv, &scratch);
    }
    free(columns);
    tc_buf_free(&scratch);
    tc_csv_free(&csv);
    return status;
}
