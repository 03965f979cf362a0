/* piece_list: the pieces that make up one backup.
 *
 *   u8 2; for each shard: varint count, its pieces in order (piece.h); a hash of all that
 *
 * The first byte is also the format of the data directory (storage/directory.h) whose keys the
 * pieces hold. Later formats keep it and the hash, which tells them from damage. */
#ifndef TC_SERVER_BACKUP_PIECE_LIST_H
#define TC_SERVER_BACKUP_PIECE_LIST_H

#include "server/backup/piece.h"

/* About 30 million pieces. */
#define TC_PIECE_LIST_MAX_BYTES ((size_t)1 << 30)

/* A zeroed one is empty. */
typedef struct {
    tc_pieces shards[TC_SHARDS];
} tc_piece_list;

/* Into an empty buffer. */
TC_MUST_CHECK tc_status tc_piece_list_write(const tc_piece_list *piece_list, tc_buf *out);

/* TC_ERR_VERIFY or TC_ERR_FORMAT if it is damaged or of a later format. */
TC_MUST_CHECK tc_status tc_piece_list_read(tc_bytes bytes, tc_piece_list *piece_list);

uint64_t tc_piece_list_bytes(const tc_piece_list *piece_list, tc_shard_set shards);
void tc_piece_list_free(tc_piece_list *piece_list);

#endif
