/* transfer: both ends of the Backup method, which sends the wanted pieces of one snapshot of a
 * shard.
 *
 *   caller  u8 1, u8 shard
 *   node    an offer: u8 whether it is the last, varint count, that many pieces (piece.h)
 *   caller  for each piece, u8 whether it is wanted
 *   node    each wanted piece's contents, in one or more messages; then the next offer
 *
 * The snapshot is whole only if the call then ends with OK.
 *
 * A caller that starts with 2 accepts a damaged shard. It gets the keys that can be read, and after
 * the last piece any number of messages with a line of text for each loss (storage/census.h).
 *
 * A call for shard 64 tells the node that a backup is running. The node answers with an empty
 * message, and refuses commits with `unless_backup_runs` until the call ends. A second message from
 * the caller says that the backup is stored. */
#ifndef TC_SERVER_BACKUP_TRANSFER_H
#define TC_SERVER_BACKUP_TRANSFER_H

#include "proto/rpc/rpc.h"
#include "server/backup/piece.h"
#include "server/node/node.h"

/* For each message, since either end may be waiting for a slow disk. */
#define TC_TRANSFER_TIMEOUT_MS 300000

/* Where pieces go. */
typedef struct tc_piece_sink {
    bool (*has)(struct tc_piece_sink *sink, const tc_piece *piece);
    tc_status (*put)(struct tc_piece_sink *sink, const tc_piece *piece, tc_bytes contents);
} tc_piece_sink;

/* TC_ERR_UNAVAILABLE unless the node is the shard's primary, or alone. */
TC_MUST_CHECK tc_status tc_transfer_serve(tc_node *node, tc_call *call);

/* Appends all the shard's pieces to the list, and gives the sink those that it lacks. Damage is
 * TC_ERR_IO, unless there are `losses` to append to. */
TC_MUST_CHECK tc_status tc_transfer_fetch(tc_call *call, unsigned shard, tc_piece_sink *sink,
                                          tc_pieces *pieces, tc_buf *losses);

/* Makes a new call the one that announces a backup, until it is freed. */
TC_MUST_CHECK tc_status tc_transfer_announce(tc_call *call);

/* Tells the node, on that call, that the backup is stored. */
TC_MUST_CHECK tc_status tc_transfer_conclude(tc_call *call);

/* As tc_transfer_fetch, from a store that this process has open. */
TC_MUST_CHECK tc_status tc_transfer_copy(tc_store *store, unsigned shard, tc_piece_sink *sink,
                                         tc_pieces *pieces, tc_buf *losses);

#endif
