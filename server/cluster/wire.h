/* wire: letters and copies as bytes. Numbers are varints unless marked.
 *
 *   position  epoch, seq
 *   copy      revision, epoch, config number, last, base, incomplete, blob resume
 *   letter    u64 length of the rest, u8 format, shard, kind, u64 from, u64 to, epoch, round, and
 *             in a reply: copy, fitness, writing, uninformed
 *             otherwise: config number, revision, base seq, in touch, start, blob bookmark,
 *                        ends copy, blob chunk, count of entries, each a position and a blob
 *
 * The format is also that of the keys and values in the batches (storage/layout.h). */
#ifndef TC_SERVER_CLUSTER_WIRE_H
#define TC_SERVER_CLUSTER_WIRE_H

#include "server/replication/letter.h"

/* Above what the largest request makes. */
#define TC_MAX_BATCH_BYTES ((size_t)256 << 20)
#define TC_MAX_LETTER_BYTES (TC_MAX_BATCH_BYTES + ((size_t)4 << 20))

void tc_wire_write_copy(const tc_copy *copy, tc_buf *out);
void tc_wire_read_copy(tc_cursor *in, tc_copy *copy);

/* The letter must have all its blobs. */
void tc_wire_write_letter(unsigned shard, const tc_letter *letter, tc_buf *out);

/* Takes the first letter off `bytes`, for tc_letter_release. TC_ERR_NOT_FOUND if it is not whole
 * yet. */
TC_MUST_CHECK tc_status tc_wire_read_letter(tc_bytes *bytes, unsigned *shard, tc_letter *letter);

#endif
