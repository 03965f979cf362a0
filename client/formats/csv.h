/* csv: splits records into cells (RFC 4180, with any separator), and quotes cells for output. */
#ifndef TC_CLIENT_FORMATS_CSV_H
#define TC_CLIENT_FORMATS_CSV_H

#include "base/vec.h"
#include "client/formats/input.h"

/* A *transcript* is a table from another format, written out so that it is read as CSV is. It has
 * no quotes: these bytes part its cells, and stand for a line break within one. Its rows may end
 * early. */
enum {
    TC_TRANSCRIPT_SEPARATOR = 0x1f,
    TC_TRANSCRIPT_LINE_BREAK = 0x1e
};

typedef struct {
    tc_input *input;
    char separator;
    TC_VEC(tc_bytes) cells; /* without quotes or the spaces around them; none at the end */
    uint64_t line;          /* on which the record starts */
    tc_buf unquoted;
} tc_csv;

/* Reads the next record that is not wholly empty. */
TC_MUST_CHECK tc_status tc_csv_next(tc_csv *csv);
void tc_csv_free(tc_csv *csv);

/* Appends text as one cell. Text that a spreadsheet would run as a formula gets an apostrophe in
 * front, which tc_csv_plain_name takes off again. */
void tc_csv_put_text(const char *text, tc_buf *out);
tc_bytes tc_csv_plain_name(tc_bytes cell);

#endif
