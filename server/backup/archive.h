/* archive: a directory of backups, which share their pieces.
 *
 *   format            "timecrypt backups 1\n"
 *   lock              empty; under flock while the archive is in use
 *   pieces/ab/HASH    a piece (piece.h); ab is the start of its hash, which is in hex
 *   backups/NAME      a piece list (piece_list.h). NAME is a serial number, a dash and the time
 *                     in UTC at which it began; the number orders them, whatever the clock does.
 *   losses/NAME       text: what that backup lacks, if its source was damaged
 *   damaged/HASH      pieces that a check has set aside; nothing reads them
 *   draft             the file that is being written
 *
 * A file is synced before it gets its name, and a piece list is written once all its pieces are
 * durable. So a crash leaves at most a draft and pieces that no backup uses yet. */
#ifndef TC_SERVER_BACKUP_ARCHIVE_H
#define TC_SERVER_BACKUP_ARCHIVE_H

#include "base/folder.h"
#include "server/backup/piece_list.h"

typedef enum {
    TC_ARCHIVE_LIST,   /* takes no lock, so backups may come and go */
    TC_ARCHIVE_READ,   /* shares the lock */
    TC_ARCHIVE_CHANGE, /* has the lock alone */
    TC_ARCHIVE_CREATE, /* the same, and makes an archive of a missing or empty directory */
} tc_archive_use;

typedef struct {
    uint64_t serial;
    char text[40];
} tc_backup_name;

typedef struct {
    const char *path;
    int lock;
    TC_VEC(tc_backup_name) backups; /* oldest first */
} tc_archive;

TC_MUST_CHECK tc_status tc_archive_open(const char *path, tc_archive_use use, tc_archive *archive);

/* Also after a failed open. */
void tc_archive_close(tc_archive *archive);

tc_path tc_archive_piece_path(const tc_archive *archive, const tc_hash *hash);

/* Whether a file of the piece's name and size is there. */
bool tc_archive_has(const tc_archive *archive, const tc_piece *piece);

/* Replaces the buffer's contents. TC_ERR_VERIFY if they do not have that hash. */
TC_MUST_CHECK tc_status tc_archive_get(const tc_archive *archive, const tc_hash *hash,
                                       tc_buf *contents);
TC_MUST_CHECK tc_status tc_archive_put(tc_archive *archive, const tc_hash *hash, tc_bytes contents);

/* Visits each piece that is there, used or not. The visitor may remove it. */
typedef tc_status tc_archive_visitor(const tc_archive *archive, const tc_hash *hash, void *context);
TC_MUST_CHECK tc_status tc_archive_walk(const tc_archive *archive, tc_archive_visitor *visit,
                                        void *context);

/* Free the piece list also after a failure, whose message names the backup. */
TC_MUST_CHECK tc_status tc_archive_load(const tc_archive *archive, const tc_backup_name *name,
                                        tc_piece_list *piece_list);

/* Durably adds a backup, as the last of `backups`. */
TC_MUST_CHECK tc_status tc_archive_commit(tc_archive *archive, const tc_piece_list *piece_list,
                                          tc_bytes losses, int64_t began_ns);

/* Appends what a backup lacks, which for most is nothing. */
TC_MUST_CHECK tc_status tc_archive_losses(const tc_archive *archive, const tc_backup_name *name,
                                          tc_buf *losses);

#endif
