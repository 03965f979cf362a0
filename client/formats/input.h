/* input: a file or standard input as numbered lines, which can be read more than once. */
#ifndef TC_CLIENT_FORMATS_INPUT_H
#define TC_CLIENT_FORMATS_INPUT_H

#include "base/bytes.h"

#define TC_MAX_LINE_BYTES ((size_t)16 << 20)

/* A cell takes far more memory than its separator does in the text. */
#define TC_MAX_ROW_CELLS ((size_t)65536)

typedef struct {
    const char *name; /* for messages */
    int fd;
    uint64_t start, size_bytes, read_bytes;
    uint64_t line; /* the number of the line last read */
    tc_buf buffer;
    size_t at, line_at;
    size_t next_lf, next_cr; /* the buffer has none between `at` and these */
    bool ended, borrowed;
    bool ended_in_lf, follows_lf; /* the last line; the row before this one */

    /* How the file was saved. */
    const char *encoding;
    bool was_gzip, had_cr;
} tc_input;

/* "-" is standard input. What cannot be read twice is first copied to a temporary file, and so is
 * gzip, UTF-16 with a byte-order mark, or another `encoding`, which may be NULL. */
TC_MUST_CHECK tc_status tc_input_open(const char *path, const char *encoding, tc_input *input);

void tc_input_close(tc_input *input);

/* Reads a request's text in place, where a CR alone ends no line. It needs no closing. */
void tc_input_over(const char *name, tc_bytes text, tc_input *input);
TC_MUST_CHECK tc_status tc_input_rewind(tc_input *input);

/* The next line, without its LF, CRLF or CR, or a byte-order mark; its data is NULL at the end.
 * It lasts until the next call. */
TC_MUST_CHECK tc_status tc_input_line(tc_input *input, tc_bytes *line);

/* The last line again, together with the one after it. */
TC_MUST_CHECK tc_status tc_input_extend_line(tc_input *input, tc_bytes *line);

/* Fails with TC_ERR_INVALID and "FILE:LINE: ...". */
#define TC_BAD_LINE(input, line, ...)                                                              \
    (tc_error_set(__VA_ARGS__), TC_FAIL(TC_ERR_INVALID, "%s:%llu: %s", (input)->name,              \
                                        (unsigned long long)(line), tc_last_error()))

/* The arguments for a "%.*s" that quotes part of the input. */
#define TC_QUOTE(bytes) (int)TC_MIN((bytes).len, (size_t)80), (const char *)(bytes).data

/* An unnamed file in $TMPDIR that only this process can reach. */
TC_MUST_CHECK tc_status tc_temporary_file(int *fd);
tc_status tc_temporary_file_error(void);

#endif
