/* file: whole small files, and directories. */
#ifndef TC_BASE_FILE_H
#define TC_BASE_FILE_H

#include "base/bytes.h"

/* TC_ERR_IO with errno's text: "cannot <verb> <path>: ...". */
tc_status tc_file_error(const char *verb, const char *path);

/* TC_ERR_IO: "<path> is damaged". */
tc_status tc_file_damaged(const char *path);

/* Appends a file's contents. TC_ERR_NOT_FOUND if there is none. */
TC_MUST_CHECK tc_status tc_file_read(const char *path, size_t max_bytes, tc_buf *contents);

/* Durably stores a file that only its owner can read; it appears whole or not at all.
 * Without `replace`, TC_ERR_EXISTS if there is one. */
TC_MUST_CHECK tc_status tc_file_write(const char *path, tc_bytes contents, bool replace);

/* Waits for an exclusive lock on a directory, which lasts until `*fd` is closed; -1 on failure. */
TC_MUST_CHECK tc_status tc_file_lock_directory(const char *path, int *fd);

TC_MUST_CHECK tc_status tc_file_sync_directory(const char *path);

/* Makes it durable that `path` has been created, renamed or removed. */
TC_MUST_CHECK tc_status tc_file_sync_parent(const char *path);

/* Writes everything, or returns false with errno set. */
bool tc_file_write_all(int fd, tc_bytes bytes);

/* Durably creates a directory and its parents, for their owner alone. */
TC_MUST_CHECK tc_status tc_file_make_directory(const char *path);

#endif
