/* lineage: tells whether one definition of a stream descends from another.
 *
 * Numbers cannot: a second home on a fork, or a branch that a restore lost, can have signed a
 * higher one, and a writer can sign any history around it. So a definition has a *lineage*, a list
 * of random 16-byte values, and its owner only ever appends to that of the definition before.
 *
 *   format 1   the nonces of its key generations. So a lineage shows that no revocation was undone.
 *              A deleted stream has none, and its namesake starts afresh.
 *   format 2   one more value for each definition, through deletions and namesakes too. An upgrade
 *              goes on from the nonces.
 *
 * The first definition under each new key of the owner also appends a *rotation mark*: a value that
 * has the key's number, and then one that has a hash of the key log's pin. No definition may be
 * under an earlier key, or another pin, than a mark in its lineage. So whoever has seen a stream
 * rotated refuses what an earlier key signs for it. */
#ifndef TC_CLIENT_CORE_STREAM_LINEAGE_H
#define TC_CLIENT_CORE_STREAM_LINEAGE_H

#include "crypto/public/key_log.h"
#include "crypto/secret/aes.h"
#include "proto/api/structs.h"

/* What a home remembers of one. Zeroed, it is that of an empty list. */
typedef struct {
    uint64_t len; /* in bytes */
    tc_block first;
    tc_hash hash;
} tc_lineage_digest;

tc_lineage_digest tc_lineage_digest_of(tc_bytes lineage);

/* `format` is that of the definition that was remembered. */
bool tc_lineage_continues(tc_bytes offered, const tc_lineage_digest *remembered, unsigned format);

/* Appends the mark of a log's newest key. */
void tc_lineage_put_rotation(const tc_key_log *owner_log, tc_buf *lineage);

/* Whether the last mark is that of the log's newest key, and the others fit the log. */
bool tc_lineage_fits(tc_bytes lineage, const tc_key_log *owner_log);

#endif
