/* csv_reader: reads a CSV file as rows.
 *
 * Whether a column holds text or numbers is decided by the whole file: it is text if most of its
 * cells are, and any text in a column of numbers is a bad row. */
#ifndef TC_CLIENT_FORMATS_CSV_READER_H
#define TC_CLIENT_FORMATS_CSV_READER_H

#include "client/formats/csv_layout.h"

TC_MUST_CHECK tc_status tc_csv_read(tc_input *input, const tc_csv_layout *layout,
                                    const tc_read_options *options, tc_row_sink *sink);

/* The name of a text column in which the rows on two lines differ. */
TC_MUST_CHECK tc_status tc_csv_differing_column(tc_input *input, const tc_csv_layout *layout,
                                                const tc_row_sink *sink, const uint64_t lines[2],
                                                const char **name);

#endif
