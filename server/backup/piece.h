/* piece: a run of a shard's keys in one family, as a batch of puts (storage/batch.h).
 *
 * A piece ends after an entry of n bytes if SipHash-2-4 of its key, under a key of zeros and modulo
 * the average size, is below n. So borders depend on the entries alone: every copy of a shard is
 * cut alike, and a change leaves the pieces around it as they were. A piece also ends before an
 * entry that would take it past the usual maximum, which only a single entry can exceed. */
#ifndef TC_SERVER_BACKUP_PIECE_H
#define TC_SERVER_BACKUP_PIECE_H

#include "base/vec.h"
#include "storage/shard.h"

enum {
    TC_PIECE_AVERAGE_BYTES = 256 << 10,
    TC_PIECE_USUAL_MAX_BYTES = 1 << 20,
    TC_PIECE_MAX_BYTES = 128 << 20 /* more than any request can store */
};

/* Written as: hash, varint bytes. */
typedef struct {
    tc_hash hash;
    size_t bytes;
} tc_piece;

typedef TC_VEC(tc_piece) tc_pieces;

tc_piece tc_piece_of(tc_bytes contents);
void tc_piece_write(const tc_piece *piece, tc_buf *out);
tc_piece tc_piece_read(tc_cursor *in);

/* Whether these bytes are puts, and all within the shard. */
bool tc_piece_suits(unsigned shard, tc_bytes contents);

/* It must not move while open. */
typedef struct {
    tc_shard_scan scan;
    bool has_more;
} tc_piece_reader;

void tc_piece_reader_open(tc_db_view *view, unsigned shard, tc_piece_reader *reader);

/* Appends the next piece's contents. Only while `has_more`. */
TC_MUST_CHECK tc_status tc_piece_reader_next(tc_piece_reader *reader, tc_buf *out, tc_piece *piece);

/* Returns `status`, or if that is TC_OK any error that ended the pieces early. */
TC_MUST_CHECK tc_status tc_piece_reader_close(tc_piece_reader *reader, tc_status status);

#endif
