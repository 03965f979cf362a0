/* receipt: how many bytes of a spool's segment have been acknowledged to clients. With it, a
 * segment that is cut short can be told from one that a crash has torn, and a missing one is
 * noticed.
 *
 * It is an empty file beside the segment, named NUMBER.BYTES.receipt with both in 16 hex digits. A
 * rename changes it whole or not at all, and it has no contents that could be damaged. Its
 * modification time is that of the segment's first write. A segment that has one is taken to be of
 * format 2, whatever damage has done to its first line, so a later format needs other names.
 *
 * Invariants:
 *
 *   1. It never says more than is durable: it rises after the segment is synced, and is durably 0
 *      before the segment is removed. So no crash looks like a loss.
 *   2. It rises before the write is acknowledged, but is not synced for that. After a power cut it
 *      may say too little, which hides nothing unless those last writes are damaged as well. */
#ifndef TC_CLIENT_GATEWAY_INGEST_RECEIPT_H
#define TC_CLIENT_GATEWAY_INGEST_RECEIPT_H

#include "base/status.h"

/* Zeroed apart from `number`, it stands for none, as with a segment of release 0.1.0. */
typedef struct {
    uint64_t number, bytes;
    bool exists;
} tc_receipt;

/* False unless this is the name of one. */
bool tc_receipt_parse(const char *name, tc_receipt *receipt);

/* Makes it say `bytes`, and creates it if there is none. Neither of these syncs. */
TC_MUST_CHECK tc_status tc_receipt_set(const char *directory, tc_receipt *receipt, uint64_t bytes);
TC_MUST_CHECK tc_status tc_receipt_remove(const char *directory, tc_receipt *receipt);

#endif
