/* entry_log: a file with one value of a fixed size for each stream, shared by all the processes
 * that use one home. It is a log of entries, after a header of an entry's size:
 *
 *   stream id, value, u64 checksum
 *
 * A stream's last entry counts. Writers append under an exclusive lock, and replace the file when
 * it is mostly stale. It is synced only on request, and when it is closed. One thread at a time may
 * use it. */
#ifndef TC_CLIENT_SDK_HOME_ENTRY_LOG_H
#define TC_CLIENT_SDK_HOME_ENTRY_LOG_H

#include "base/map.h"
#include "proto/api/structs.h"

#include <sys/types.h>

enum {
    TC_MAX_LOG_VALUE_BYTES = 320
};

typedef struct {
    const char *title; /* the header's line, such as "timecrypt seen 1\n" */
    size_t value_bytes;
    tc_buf path;
    int fd;
    off_t read_bytes;
    bool dirty;
    tc_map streams;
    tc_buf values; /* in the order of `streams` */
} tc_entry_log;

/* Creates the file if need be. Call tc_entry_log_close whatever this returns. */
TC_MUST_CHECK tc_status tc_entry_log_open(const char *home, const char *name, const char *title,
                                          size_t value_bytes, tc_entry_log *log);
void tc_entry_log_close(tc_entry_log *log);

/* Both take in what other processes have stored. After the second, call tc_entry_log_unlock
 * whatever it returns. */
TC_MUST_CHECK tc_status tc_entry_log_refresh(tc_entry_log *log);
TC_MUST_CHECK tc_status tc_entry_log_lock(tc_entry_log *log);
void tc_entry_log_unlock(tc_entry_log *log);

/* A stream's value, until the log next changes; empty if it has none. */
tc_bytes tc_entry_log_find(const tc_entry_log *log, const tc_stream_id *stream);

/* Needs the lock. */
TC_MUST_CHECK tc_status tc_entry_log_append(tc_entry_log *log, const tc_stream_id *stream,
                                            tc_bytes value);
TC_MUST_CHECK tc_status tc_entry_log_sync(tc_entry_log *log);

#endif
