/* load: an import under way, and its three passes. */
#ifndef TC_CLIENT_IMPORT_LOAD_H
#define TC_CLIENT_IMPORT_LOAD_H

#include "client/formats/exports/reading.h"
#include "client/formats/unit.h"
#include "client/import/import.h"
#include "client/import/local_time.h"
#include "client/import/staging.h"

/* Streams are looked up, and written, this many at a time. */
enum {
    TC_LOAD_BATCH_STREAMS = 1024,
    TC_LOAD_PROGRESS_ROWS = 1 << 14,
    TC_VALUES_PER_MARK = 1 << 16 /* see capacity.h */
};

/* A stream that the file has rows for. */
typedef struct {
    bool looked_up, exists, has_points, has_offsets;
    bool goes_in_table;

    uint64_t values;
    const tc_zone *zone;    /* if it exists */
    int64_t writable_ns;    /* likewise */
    const char *old_window; /* likewise */
    int64_t first_ns;       /* of its earliest row */
    int64_t last_ns;
    uint32_t first_line;
    size_t first_mark, first_column, column_count; /* in the load's lists */
    const char *window;                            /* chosen for it, if it does not */
    tc_local_clock clock;
} tc_target;

typedef struct {
    tc_row_sink sink;
    tc_client *client;
    const tc_import_options *options;
    tc_reading reading;
    tc_staging *staging;
    uint64_t rows;
    bool repeats_a_column; /* within one row, so that only row by row is it in order of time */
    bool *is_left_out;     /* by column: it is text, or has no value */

    tc_map streams; /* canonical names */
    TC_VEC(tc_target) targets;
    TC_VEC(int64_t) marks; /* each target's times, one for every TC_VALUES_PER_MARK values */
    TC_VEC(uint32_t) used_columns; /* each target's, in rising order */
    tc_map old_windows;            /* keeps the targets' texts */
    TC_VEC(tc_zone *) zones;       /* the first is that of the options, or UTC */

    tc_map texts; /* the distinct ones */

    tc_first_units first_units; /* by a stream's number, or UINT32_MAX for all, and a column's */

    /* What the warnings go by. */
    bool has_local_times, agrees_with_header; /* the second: one is at the offset that it names */
    uint64_t timeless_rows;

    /* For reading. */
    TC_VEC(tc_row_cell) cells; /* of a row with text */
    tc_map spellings;          /* names as rows give them */
    TC_VEC(uint32_t) spelled;
    size_t last_spelling;
    tc_repeats repeats;
} tc_load;

/* Counts staged rows that a pass has dealt with, and now and then reports its progress.
 */
static inline void tc_load_advance(const tc_load *load, const char *doing, size_t rows,
                                   uint64_t *done)
{
    *done += rows;
    if (*done % TC_LOAD_PROGRESS_ROWS < rows) {
        load->options->progress(doing, (double)*done / (double)load->rows);
    }
}

void tc_load_free(tc_load *load);

/* A staged row's line, as its part of the file counts it. */
tc_line_name tc_load_name_line(const tc_load *load, uint64_t line);
void tc_load_locate_error(const tc_load *load, uint64_t line);

#define TC_LOAD_BAD_LINE(load, line, ...)                                                          \
    (tc_error_set(__VA_ARGS__), tc_load_locate_error(load, line), TC_ERR_INVALID)

/* What the options or else the file give as the unit of a stream's column; NULL for nothing. */
const char *tc_load_unit(const tc_load *load, size_t stream, size_t column);

/* Parses the file into the staged rows. */
TC_MUST_CHECK tc_status tc_load_read(tc_load *load);

/* Finds out which streams exist, among at most a batch from `first` on. `streams` gets the handles
 * of those, and NULL for the others. Close them whatever this returns. */
TC_MUST_CHECK tc_status tc_load_look_up(tc_load *load, size_t first, size_t count,
                                        tc_stream **streams);

/* Looks for repeated times and other reasons to refuse, and chooses windows. */
TC_MUST_CHECK tc_status tc_load_check(tc_load *load);

/* Leaves out the new streams that a rule drops, and chooses those that go into tables. */
TC_MUST_CHECK tc_status tc_load_place(tc_load *load);
TC_MUST_CHECK tc_status tc_load_write(tc_load *load, tc_import_report *report);
TC_MUST_CHECK tc_status tc_load_preview(const tc_load *load, tc_buf *out);

/* The window that a target gets if it does not exist. */
TC_MUST_CHECK tc_status tc_load_new_window(const tc_load *load, const tc_target *target,
                                           const char **window);

#endif
