/* wire: encodes replication messages and the state of a replica. Numbers are varints unless marked.
 *
 *   position  term, seq
 *   copy      revision, term, config number, last, base, incomplete, blob resume
 *   message   u64 length of the rest, u8 format, shard, kind, u64 from, u64 to, term, round, and
 *             in a reply: copy, availability, writing, uninformed
 *             otherwise: config number, revision, base seq, in touch, start, blob transfer cursor,
 *                        ends copy, blob chunk, count of entries, each a position and a blob
 *
 * The format is also that of the keys and values in the batches (storage/layout.h). */
#ifndef TC_SERVER_STORAGE_NODE_WIRE_H
#define TC_SERVER_STORAGE_NODE_WIRE_H

#include "server/replication/replica_message.h"

/* Above what the largest request makes. */
#define TC_MAX_BATCH_BYTES ((size_t)256 << 20)
#define TC_MAX_MESSAGE_BYTES (TC_MAX_BATCH_BYTES + ((size_t)4 << 20))

void tc_wire_write_copy(const tc_replica_meta *copy, tc_buf *out);
void tc_wire_read_copy(tc_cursor *in, tc_replica_meta *copy);

/* The message must have all its blobs. */
void tc_wire_write_message(unsigned shard, const tc_replica_message *message, tc_buf *out);

/* Takes the first message off `bytes`, for tc_replica_message_release. TC_ERR_NOT_FOUND if it is
 * not whole yet. */
TC_MUST_CHECK tc_status tc_wire_read_message(tc_bytes *bytes, unsigned *shard,
                                             tc_replica_message *message);

#endif
