/* restore: builds a data directory from a backup.
 *
 * It builds in place, since the directory may be a mount point. An empty file, RESTORING, is
 * durable before the database exists, and goes only once all the data is durable. */
#ifndef TC_SERVER_BACKUP_RESTORE_H
#define TC_SERVER_BACKUP_RESTORE_H

#include "server/backup/archive.h"

/* `data` must be missing, empty or an unfinished restore, which is begun again. With fewer than all
 * the shards, it can only help to found a cluster (server/cluster/node_identity.h). */
TC_MUST_CHECK tc_status tc_restore(const tc_archive *archive, const tc_piece_list *piece_list,
                                   tc_shard_set shards, bool has_losses, const char *data);

/* The same from what can be read of a damaged directory. `losses` gets a line for each loss. */
TC_MUST_CHECK tc_status tc_restore_salvage(const char *damaged, const char *data, tc_buf *losses);

/* TC_ERR_INVALID if a restore into the directory has begun and not finished. */
TC_MUST_CHECK tc_status tc_restore_check_finished(const char *data);

#endif
