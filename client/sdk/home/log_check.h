/* log_check: how far a log (entry_log.h) is known to have got, so that it cannot lose entries
 * unnoticed. It is the file NAME.check beside the log, with two records that are overwritten in
 * place:
 *
 *   u64 progress, u64 0, u64 checksum        what the log had when it was last synced
 *   u64 progress, u64 boot, u64 checksum     what it had after its last append
 *
 * `boot` is the checksum of the kernel's boot id. Until the machine restarts, files are as they
 * were written, whichever process dies, so the second record counts. After a restart the log may
 * lack what was not synced, so only the first does.
 *
 * A record that is missing or damaged claims nothing, and is written again. So the file is never
 * synced, and a failure to write it is no error. Hold the log's lock to read or write it. */
#ifndef TC_CLIENT_SDK_HOME_LOG_CHECK_H
#define TC_CLIENT_SDK_HOME_LOG_CHECK_H

#include "base/bytes.h"

typedef struct {
    int fd;        /* -1 while it is closed */
    uint64_t boot; /* zero if it is unknown */
} tc_log_check;

/* Opens the file again, or makes it, and gives the progress that the log must have. */
uint64_t tc_log_check_open(tc_log_check *check, const char *path);
void tc_log_check_close(tc_log_check *check);

void tc_log_check_note_appended(const tc_log_check *check, uint64_t progress);
void tc_log_check_note_synced(const tc_log_check *check, uint64_t progress);

/* Durably withdraws both claims, before the log's progress falls. */
TC_MUST_CHECK tc_status tc_log_check_remove(tc_log_check *check, const char *path);

#endif
