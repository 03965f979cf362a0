/* line_file: a file of a home that has a header line, and then one entry on each line.
 *
 * A line that is damaged costs only its own entry. Lines have no checksums, so the file NAME.check
 * has that of the text which was last written:
 *
 *   u64 its length, u64 its checksum, u64 the checksum of those two
 *
 * The file must start with that text. Release 0.1.0 knows no check, and adds lines at the end. The
 * check is removed while the file is replaced, and one that is missing or damaged claims nothing.
 */
#ifndef TC_CLIENT_SDK_HOME_LINE_FILE_H
#define TC_CLIENT_SDK_HOME_LINE_FILE_H

#include "base/bytes.h"

typedef struct {
    const char *home, *name;
    const char *header; /* such as "timecrypt contacts 1\n" */
} tc_line_file;

/* Takes a line without its end. TC_ERR_INVALID if it is no entry. */
typedef tc_status tc_line_reader(void *context, tc_bytes line);

/* Reads the lines that are sound. If the file has lost any, it sets `damaged`, and the thread's
 * message says so. A file that was never written has none. */
TC_MUST_CHECK tc_status tc_line_file_read(const tc_line_file *file, tc_line_reader *read,
                                          void *context, bool *damaged);

/* Durably replaces the lines; needs a lock on the home. If the old file was `damaged`, it is kept
 * as NAME.damaged. */
TC_MUST_CHECK tc_status tc_line_file_write(const tc_line_file *file, tc_bytes lines, bool damaged);

#endif
