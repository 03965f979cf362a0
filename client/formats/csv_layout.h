/* csv_layout: works out how a CSV file is to be read, from its first rows and the options. */
#ifndef TC_CLIENT_FORMATS_CSV_LAYOUT_H
#define TC_CLIENT_FORMATS_CSV_LAYOUT_H

#include "client/formats/csv_header.h"
#include "client/formats/rows.h"

typedef enum {
    TC_ROLE_VALUE,
    TC_ROLE_TIME,
    TC_ROLE_TAG,
    TC_ROLE_TEXT,
    TC_ROLE_SKIPPED
} tc_column_role;

typedef struct {
    tc_csv_header header;
    tc_map names; /* one for each cell of a row, all distinct */
    tc_column_role *roles;
    TC_VEC(size_t) time_cells; /* joined with spaces, they make the time */
    int64_t unix_time_unit_ns; /* zero if times are dates */
    tc_date_order date_order;
} tc_csv_layout;

TC_MUST_CHECK tc_status tc_csv_layout_find(tc_input *input, const tc_read_options *options,
                                           tc_csv_layout *layout);
void tc_csv_layout_free(tc_csv_layout *layout);

/* Starts a reader, zeroed or used, so that its next record is the first row. */
TC_MUST_CHECK tc_status tc_csv_layout_start(const tc_csv_layout *layout, tc_input *input,
                                            tc_csv *csv);

/* The text of the current row's time, which may be in `joined`. */
tc_bytes tc_csv_layout_time(const tc_csv_layout *layout, const tc_csv *csv, tc_buf *joined);

#endif
