/* dump_file: a dump as a series of sealed parts.
 *
 *   file = "TCDUMP\n", u8 1, 16 random bytes, and for each part: u64 length, sealed(u8 kind,
 * contents)
 *
 * A part is sealed as tc_client_seal does, for the purpose "dump ID OFFSET": the random bytes in
 * hexadecimal, and where its length stands. So none can be moved, and the last one says that none
 * is missing. All are under one key, so that a thief of an earlier one can replace none. The
 * specification has the contents. */
#ifndef TC_CLIENT_SDK_DUMP_DUMP_FILE_H
#define TC_CLIENT_SDK_DUMP_DUMP_FILE_H

#include "client/sdk/session/stream.h"

/* These numbers are stored. */
typedef enum {
    TC_DUMP_START = 0,
    TC_DUMP_KEY_LOG = 1,
    TC_DUMP_SET = 2, /* streams with the same settings; their points and records follow */
    TC_DUMP_POINTS = 3,
    TC_DUMP_RECORDS = 4,
    TC_DUMP_SET_END = 5,
    TC_DUMP_END = 6
} tc_dump_kind;

typedef struct {
    tc_client *client;
    const char *path;
    int fd;
    tc_block id;
    uint32_t key_number; /* of the identity's key, once the first part has been read */
    uint64_t at, size;   /* the first: of the next part */
    tc_buf sealed, plain;
} tc_dump_file;

/* With `writes` it locks the file, and makes it if it is missing or has no whole header. Close it
 * whatever this returns. */
TC_MUST_CHECK tc_status tc_dump_file_open(tc_client *client, const char *path, bool writes,
                                          tc_dump_file *file);
void tc_dump_file_close(tc_dump_file *file);

/* The contents last until the next call. TC_ERR_INVALID if the file ends here, or is damaged. */
TC_MUST_CHECK tc_status tc_dump_file_read(tc_dump_file *file, tc_dump_kind *kind,
                                          tc_cursor *contents);

/* Drops all from `at` on, and draws a new id if that is every part. */
TC_MUST_CHECK tc_status tc_dump_file_cut(tc_dump_file *file, uint64_t at);

/* Gives an empty buffer for a part's contents, which the second then writes. */
tc_buf *tc_dump_file_begin(tc_dump_file *file, tc_dump_kind kind);
TC_MUST_CHECK tc_status tc_dump_file_write(tc_dump_file *file);

/* TC_ERR_INVALID unless the cursor has read all of a part. */
TC_MUST_CHECK tc_status tc_dump_file_check(const tc_dump_file *file, const tc_cursor *contents);

#endif
