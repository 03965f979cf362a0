/* access_log: a file with a line for each stream that a caller has read or changed, in the format
 * of server/observe/log.h. Any thread may use it. */
#ifndef TC_SERVER_FRONTEND_ACCESS_LOG_H
#define TC_SERVER_FRONTEND_ACCESS_LOG_H

#include "proto/api/structs.h"

typedef struct tc_access_log tc_access_log;

/* Appends to the file, which only its owner can read if it is new. The path must outlive the log.
 */
TC_MUST_CHECK tc_status tc_access_log_open(const char *path, tc_access_log **log);
void tc_access_log_close(tc_access_log *log);

/* Starts a new file if the old one has been renamed or removed. One thread at a time. */
void tc_access_log_follow(tc_access_log *log);

/* One call's lines, until they are written. Set `log`, which may be NULL for none, and `caller`. */
typedef struct {
    tc_access_log *log;
    const tc_public_key *caller;
    tc_buf lines;
} tc_accesses;

/* `stream` is NULL for an action that has none. */
void tc_accesses_add(tc_accesses *accesses, const char *action, const tc_stream_id *stream,
                     tc_status outcome);

/* Writes the lines, and frees them. A failure is counted, and stops no call. */
void tc_accesses_write(tc_accesses *accesses);

void tc_access_log_collect(tc_buf *metrics);

#endif
