/* entry_log: a file with one value of a fixed size for each stream, shared by all the processes
 * that use one home. It is a log of entries, after a header of an entry's size:
 *
 *   stream id, value that starts with a u64 version, u64 checksum
 *
 * A stream's last entry counts. Writers append under an exclusive lock, and replace the file when
 * it is mostly stale. It is synced only on request, and when it is closed. One thread at a time may
 * use it.
 *
 * A file's *progress* is a sum over its entries, up to the first bad one. A stream's first entry
 * adds its version plus one, and a later one the versions that it gains, or 1 if it goes back. A
 * file that has less than its check (log_check.h) claims has lost entries. Invariants:
 *
 *   1. The check is written after the log, so a crash can only leave it behind.
 *   2. Replacing the file keeps its progress, unless an entry went back. So release 0.1.0, which
 *      knows no check, may append and replace. A file with such an entry is replaced when it is
 *      next opened or closed, after its check is removed.
 *   3. A loss is recorded as the file NAME.lost before the log is mended. Each process that opens
 *      the log warns of it, until someone accepts it. */
#ifndef TC_CLIENT_SDK_HOME_ENTRY_LOG_H
#define TC_CLIENT_SDK_HOME_ENTRY_LOG_H

#include "base/map.h"
#include "client/sdk/home/log_check.h"
#include "client/sdk/home/warnings.h"
#include "proto/api/structs.h"

#include <sys/types.h>

enum {
    TC_MAX_LOG_VALUE_BYTES = 448
};

typedef struct {
    const char *home, *name;
    const char *title; /* the header's line, such as "timecrypt seen 1\n" */
    size_t value_bytes;
    bool has_existed; /* as the rest of the home shows */
    tc_warnings *warnings;
} tc_entry_log_options;

typedef enum {
    TC_LOG_UNCHECKED, /* the open file has not been compared with its check */
    TC_LOG_DAMAGED,   /* nor need it be: its header is bad, or it has shrunk */
    TC_LOG_CHECKED,
    TC_LOG_REPLACED /* by this process */
} tc_entry_log_stage;

typedef struct {
    const char *title;
    size_t value_bytes;
    bool has_existed;
    tc_warnings *warnings;
    tc_buf path, check_path, loss_path;
    tc_log_check check;
    bool has_loss; /* that nobody had accepted when the file was opened */
    bool dirty;
    tc_map streams;
    tc_buf values; /* in the order of `streams` */

    /* Of the open file. */
    int fd;
    tc_entry_log_stage stage;
    uint64_t opens; /* tells it from the earlier ones */
    off_t read_bytes;
    uint64_t progress;
    uint64_t replaced_progress; /* that this process gave its successor */
    bool has_bad_entry, has_gone_back;
    TC_VEC(bool) is_in_file; /* by stream */
} tc_entry_log;

#define TC_ENTRY_LOG_CLOSED ((tc_entry_log){.check.fd = -1, .fd = -1})

/* Creates the file if need be. Call tc_entry_log_close whatever this returns. */
TC_MUST_CHECK tc_status tc_entry_log_open(const tc_entry_log_options *options, tc_entry_log *log);
void tc_entry_log_close(tc_entry_log *log);

/* Both take in what other processes have stored. After the second, call tc_entry_log_unlock
 * whatever it returns. */
TC_MUST_CHECK tc_status tc_entry_log_refresh(tc_entry_log *log);
TC_MUST_CHECK tc_status tc_entry_log_lock(tc_entry_log *log);
void tc_entry_log_unlock(tc_entry_log *log);

/* A stream's value, until the log next changes; empty if it has none. */
tc_bytes tc_entry_log_find(const tc_entry_log *log, const tc_stream_id *stream);

/* Needs the lock. If it replaces the file, lock it again before the next append. */
TC_MUST_CHECK tc_status tc_entry_log_append(tc_entry_log *log, const tc_stream_id *stream,
                                            tc_bytes value);

/* These take the lock themselves. */
TC_MUST_CHECK tc_status tc_entry_log_sync(tc_entry_log *log);
TC_MUST_CHECK tc_status tc_entry_log_accept_loss(tc_entry_log *log);

#endif
