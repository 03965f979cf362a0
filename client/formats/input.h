/* input: a file or standard input as numbered lines, which can be read more than once. */
#ifndef TC_CLIENT_FORMATS_INPUT_H
#define TC_CLIENT_FORMATS_INPUT_H

#include "base/bytes.h"

#define TC_MAX_LINE_BYTES ((size_t)16 << 20)

/* A cell takes far more memory than its separator does in the text. */
#define TC_MAX_ROW_CELLS ((size_t)65536)

/* Past the first bytes, a file may expand only this many times, through all its layers together.
 * Readings shrink far less. */
#define TC_FREE_EXPANSION_BYTES ((uint64_t)64 << 20)
#define TC_MAX_EXPANSION 250

/* What a message calls a line. The others are transcripts (csv.h), and records follow a header. */
typedef enum {
    TC_COUNTS_LINES,
    TC_COUNTS_ROWS,
    TC_COUNTS_RECORDS
} tc_input_counts;

typedef struct tc_input {
    const char *name; /* for messages, which name no place if it is empty */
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

    tc_input_counts counts;
    bool has_typed_fraction; /* of a transcript: its decimal mark is certain */
    struct tc_input *origin; /* the outermost file that it was taken out of, or NULL */
    uint64_t packed_bytes, expanded_bytes; /* of one without an origin */
} tc_input;

/* "-" is standard input. What cannot be read twice is first copied to a temporary file, and so is
 * gzip, UTF-16 with a byte-order mark, or another `encoding`, which may be NULL. */
TC_MUST_CHECK tc_status tc_input_open(const char *path, const char *encoding, tc_input *input);

/* The same for a temporary file that holds part of `origin`, from where it stands. It takes over
 * the descriptor. */
TC_MUST_CHECK tc_status tc_input_adopt(const char *name, int fd, const char *encoding,
                                       tc_input *origin, tc_input *input);

/* Counts bytes that are made from it, and fails past TC_MAX_EXPANSION. */
TC_MUST_CHECK tc_status tc_input_expand(tc_input *input, uint64_t bytes);

void tc_input_close(tc_input *input);

/* Reads a request's text in place, where a CR alone ends no line. It needs no closing. */
void tc_input_over(const char *name, tc_bytes text, tc_input *input);
TC_MUST_CHECK tc_status tc_input_rewind(tc_input *input);

/* The next line, without its LF, CRLF or CR, or a byte-order mark; its data is NULL at the end.
 * It lasts until the next call. */
TC_MUST_CHECK tc_status tc_input_line(tc_input *input, tc_bytes *line);

/* What has been read and not yet taken: after a rewind, the file's first 256 KiB. */
static inline tc_bytes tc_input_ahead(const tc_input *input)
{
    return tc_bytes_at(input->buffer.data + input->at, input->buffer.len - input->at);
}

/* In place of lines: takes the next bytes, which are none at the end. */
TC_MUST_CHECK tc_status tc_input_piece(tc_input *input, tc_bytes *piece);

/* The last line again, together with the one after it. */
TC_MUST_CHECK tc_status tc_input_extend_line(tc_input *input, tc_bytes *line);

/* Such as "line 7" or "record 6". */
typedef struct {
    char text[32];
} tc_line_name;

tc_line_name tc_input_name_line(const tc_input *input, uint64_t line);
void tc_input_locate_error(const tc_input *input, uint64_t line);

/* Fails with TC_ERR_INVALID and "FILE:LINE: ...". */
#define TC_BAD_LINE(input, line, ...)                                                              \
    (tc_error_set(__VA_ARGS__), tc_input_locate_error(input, line), TC_ERR_INVALID)

/* The arguments for a "%.*s" that quotes part of the input. */
#define TC_QUOTE(bytes) (int)TC_MIN((bytes).len, (size_t)80), (const char *)(bytes).data

/* An unnamed file in $TMPDIR that only this process can reach. */
TC_MUST_CHECK tc_status tc_temporary_file(int *fd);
tc_status tc_temporary_file_error(void);

#endif
