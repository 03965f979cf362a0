#include "client/formats/csv_layout.h"

#include "base/checksum.h"
#include "client/formats/csv_dates.h"
#include "client/formats/csv_time_choice.h"
#include "client/formats/unit.h"

enum {
    MAX_CELLS = 8192
};

#define NO_COLUMN TC_MAP_MISSING

void tc_csv_layout_free(tc_csv_layout *layout)
{
    tc_map_free(&layout->names);
    free(layout->roles);
    tc_map_free(&layout->units);
    tc_buf_free(&layout->notes);
    tc_buf_free(&layout->repeats_advice);
    *layout = (tc_csv_layout){0};
}

tc_status tc_csv_layout_start(const tc_csv_layout *layout, tc_input *input, tc_csv *csv)
{
    return tc_csv_start_at(input, layout->header.separator, layout->header.rows_line, csv);
}

uint64_t tc_csv_layout_hash(const tc_csv *csv)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < csv->cells.count; i++) {
        hash += csv->cells.items[i].len > 0 ? tc_checksum(csv->cells.items[i]) * (2 * i + 1) : 0;
    }
    return hash;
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
    layout->names_hash = named ? tc_csv_layout_hash(csv) : 0;
    if (count <
            (options->arrival_ns != 0 || header->separator == TC_TRANSCRIPT_SEPARATOR ? 1 : 2) ||
        count > MAX_CELLS) {
        return count == 0 ? TC_FAIL(TC_ERR_INVALID, "%s is empty%s", input->name,
                                    options->header_line > 0 ? " from the --header line on" : "")
                          : TC_BAD_LINE(input, csv->line,
                                        "expected line protocol, or a header with 2 to %d columns "
                                        "separated by commas, semicolons, tabs or bars; if spaces "
                                        "part them, pipe the file through tr -s ' ' ,",
                                        MAX_CELLS);
    }
    while (count > TC_MAX(header->width, (size_t)2) && csv->cells.items[count - 1].len == 0) {
        count--;
    }
    count = header->separator == TC_TRANSCRIPT_SEPARATOR
                ? TC_MIN(TC_MAX(count, header->width), (size_t)MAX_CELLS)
                : count;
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
        TC_TRY(add_name(layout, named ? tc_csv_cell(csv, i) : tc_bytes_text(""), scratch));
    }
    return TC_OK;
}

static tc_status assign_roles(const tc_input *input, const tc_names *names, tc_column_role role,
                              const tc_read_options *options, tc_csv_layout *layout)
{
    TC_EACH (name, names) {
        size_t column = tc_map_find(&layout->names, tc_bytes_text(*name));
        for (size_t i = 0; column == NO_COLUMN && i < layout->names.keys.count; i++) {
            column = tc_text_is(layout->names.keys.items[i], *name) ? i : column;
        }
        if (column == NO_COLUMN && options->arrival_ns != 0 && input->counts == TC_COUNTS_RECORDS) {
            continue; /* the messages of one source need not be alike */
        }
        if (column == NO_COLUMN) {
            return TC_BAD_LINE(input, TC_MAX(layout->header.line, 1U), "there is no column '%s'",
                               *name);
        }
        layout->roles[column] = role;
        if (role == TC_ROLE_TIME) {
            layout->time.cells[layout->time.count++] = column;
        }
    }
    return TC_OK;
}

/* The reader is at the header. */
static tc_status find_units(tc_csv_layout *layout, tc_csv *csv)
{
    TC_TRY(tc_csv_next(csv));
    bool has_line = layout->header.line > 0 && csv->line < layout->header.rows_line &&
                    !layout->header.omits_row_name;
    for (size_t i = 0; i < layout->names.keys.count; i++) {
        tc_bytes unit = has_line ? tc_unit_under_name(tc_csv_cell(csv, i)) : (tc_bytes){0};
        unit = unit.len > 0 ? unit : tc_unit_in_name(layout->names.keys.items[i]);
        TC_TRY(
            tc_map_append(&layout->units, unit.len > 0 ? unit : tc_bytes_text(""), &(size_t){0}));
    }
    return TC_OK;
}

tc_status tc_csv_layout_find(tc_input *input, const tc_read_options *options, tc_csv_layout *layout)
{
    tc_csv csv = {0};
    tc_buf scratch = {0};
    *layout = (tc_csv_layout){.time.order = options->date_order};
    if (options->time_columns.count > TC_MAX_TIME_CELLS) {
        return TC_FAIL(TC_ERR_INVALID, "--time names at most %d columns, from year to second",
                       TC_MAX_TIME_CELLS);
    }
    tc_status status = tc_csv_header_find(input, options->header_line, &layout->header);
    TC_THEN(status, read_header(input, options, layout, &csv, &scratch));
    TC_THEN(status, find_units(layout, &csv));
    TC_THEN(status,
            assign_roles(input, &options->skipped_columns, TC_ROLE_SKIPPED, options, layout));
    TC_THEN(status, assign_roles(input, &options->text_columns, TC_ROLE_TEXT, options, layout));
    TC_THEN(status, assign_roles(input, &options->tag_columns, TC_ROLE_TAG, options, layout));
    TC_THEN(status, assign_roles(input, &options->time_columns, TC_ROLE_TIME, options, layout));
    TC_THEN(status, tc_csv_time_choose(input, options, layout));
    if (status == TC_OK && layout->time.count > 0 && layout->time.unix_unit_ns == 0) {
        status = tc_csv_dates_settle(input, layout);
    }
    tc_buf_free(&scratch);
    tc_csv_free(&csv);
    return status;
}
