/* csv_header: finds a CSV file's separator, the line that names its columns, and its first row.
 *
 * A late row of the sample is the model of the data. Of the lines before the first that is like
 * it, the header is the one with the most distinct names. Lines between the header and the rows
 * are passed over only if they hold no number or date, so that a bad first row is still refused. */
#ifndef TC_CLIENT_FORMATS_CSV_HEADER_H
#define TC_CLIENT_FORMATS_CSV_HEADER_H

#include "client/formats/csv.h"

enum {
    TC_CSV_SAMPLE_ROWS = 200
};

typedef struct {
    char separator;
    uint64_t line;       /* on which the names start; zero if there are none */
    uint64_t rows_line;  /* on which the rows start */
    size_t other_lines;  /* titles, units and the like, which are passed over */
    size_t width;        /* of the rows; zero if there are none */
    bool omits_row_name; /* the rows have one more cell in front, as R writes them */
} tc_csv_header;

/* `given_line` is the header's line, or zero to find it. */
TC_MUST_CHECK tc_status tc_csv_header_find(tc_input *input, uint64_t given_line,
                                           tc_csv_header *header);

/* Starts a reader, zeroed or used, at a line. */
TC_MUST_CHECK tc_status tc_csv_start_at(tc_input *input, char separator, uint64_t line,
                                        tc_csv *csv);

bool tc_csv_sounds_like_time(tc_bytes name);

#endif
