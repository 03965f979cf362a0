/* csv_reader: reads a CSV file as rows.
 *
 * It passes over, with a warning, what is no reading: a row without a time, a total, a header that
 * comes again, a line of prose, and whatever follows the last row. Any other row is bad. */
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
