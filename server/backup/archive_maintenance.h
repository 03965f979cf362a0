/* archive_maintenance: dropping an archive's old backups, and finding its damage. */
#ifndef TC_SERVER_BACKUP_ARCHIVE_MAINTENANCE_H
#define TC_SERVER_BACKUP_ARCHIVE_MAINTENANCE_H

#include "server/backup/archive.h"

/* Drops all but the newest `keep` backups, and the pieces that those do not use. Drops nothing
 * unless their piece lists can all be read. */
TC_MUST_CHECK tc_status tc_archive_prune(tc_archive *archive, size_t keep);

/* Hashes every piece, used or not, and sets aside and counts the damaged ones. */
TC_MUST_CHECK tc_status tc_archive_scrub(const tc_archive *archive, size_t *damaged);

/* How many of these shards' pieces are missing or have the wrong size. */
size_t tc_archive_count_missing(const tc_archive *archive, const tc_piece_list *piece_list,
                                tc_shard_set shards);

#endif
