/* directory: the files of a data directory, apart from what they hold.
 *
 *   FORMAT       the line "timecrypt data 2". It is under flock while the database is open. Format
 * 1 lacks the keys of stream format 2 and packed history, and needs no conversion WATERMARK    how
 * much the others must hold (watermark.h) SPARE-MANIFEST   a copy of RocksDB's manifest, for a
 * salvage BACKED_UP    empty; last changed when a backup ended set-aside/   a damaged database,
 * while a cluster makes its node a new one
 *
 * The rest is RocksDB's, apart from private/ (server/backup/backup_socket.h). */
#ifndef TC_STORAGE_DIRECTORY_H
#define TC_STORAGE_DIRECTORY_H

#include "base/folder.h"
#include "base/vec.h"
#include <inttypes.h>

typedef TC_VEC(uint64_t) tc_file_numbers;

typedef struct {
    tc_file_numbers logs, tables, manifests; /* each in rising order */
    bool has_data;                           /* a table, or a log that is not empty */

} tc_database_files;

/* Free them also after a failure. */
TC_MUST_CHECK tc_status tc_directory_list(const char *path, tc_database_files *files);
void tc_database_files_free(tc_database_files *files);

#define TC_LOG_NAME "%06" PRIu64 ".log"
#define TC_TABLE_NAME "%06" PRIu64 ".sst"
#define TC_SPARE_MANIFEST "SPARE-MANIFEST"
#define TC_MANIFEST_NAME "MANIFEST-%06" PRIu64

/* The number of the manifest that the file CURRENT names. */
TC_MUST_CHECK tc_status tc_directory_current_manifest(const char *path, uint64_t *number);

bool tc_directory_is_database_file(const char *name);

/* TC_ERR_INVALID unless it has at least a trace of a database. */
TC_MUST_CHECK tc_status tc_directory_check_used(const char *path);

/* TC_ERR_FORMAT if a later release has written the directory. */
TC_MUST_CHECK tc_status tc_directory_check_format(const char *path);

/* Keeps servers away until `*lock` is closed. That is -1 if there is no FORMAT, which does so too.
 */
TC_MUST_CHECK tc_status tc_directory_lock(const char *path, int *lock);

/* Makes a data directory of a missing or empty one, checks its format, and locks it until `*lock`
 * is closed. TC_ERR_INVALID for a directory that has another use. */
TC_MUST_CHECK tc_status tc_directory_claim(const char *path, int *lock);

/* Durably marks a claimed directory with this release's format, which keeps earlier ones away. */
TC_MUST_CHECK tc_status tc_directory_raise_format(const char *path);

/* Moves a closed database to set-aside/, in place of any that is there. Others must just have shown
 * that they have all its data. */
TC_MUST_CHECK tc_status tc_directory_set_aside(const char *path);

/* Removes that. False if there is none. */
bool tc_directory_drop_set_aside(const char *path);

/* Removes a folder with all that is in it, following no link. It need not exist. */
TC_MUST_CHECK tc_status tc_directory_remove_tree(const char *path);

TC_MUST_CHECK tc_status tc_directory_note_backup(const char *path);

/* In seconds since 1970; 0 if there has been none. */
int64_t tc_directory_last_backup_s(const char *path);

#endif
