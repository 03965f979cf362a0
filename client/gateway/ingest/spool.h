/* spool: the writes that the server does not have yet, on disk and sealed for the identity.
 *
 * It is a directory of segments, each named by its number in 16 hex digits and ".spool":
 *
 *   "timecrypt spool 1\n", then for each write: u32 length, u32 its complement, and a batch
 *   (client/gateway/ingest/write_batch.h) under tc_client_seal for "timecrypt gateway spool"
 *
 * Any thread may use a spool. Invariants:
 *
 *   1. A segment is never appended to after a restart, an error or a reading. So only its end can
 * be torn, and that write was never acknowledged.
 *   2. A segment is removed only once the server has all of it. If anything in it was damaged or
 *      refused, it is renamed to ".kept". */
#ifndef TC_CLIENT_GATEWAY_INGEST_SPOOL_H
#define TC_CLIENT_GATEWAY_INGEST_SPOOL_H

#include "client/gateway/ingest/write_batch.h"
#include "timecrypt.h"

typedef struct tc_spool tc_spool;

/* TC_ERR_EXISTS if another process is using the directory; TC_ERR_IO if writes also wait there. */
TC_MUST_CHECK tc_status tc_spool_open(tc_client *client, const char *directory, uint64_t max_bytes,
                                      tc_spool **spool);
void tc_spool_close(tc_spool *spool);

/* False for NULL, and for a spool of size 0. */
bool tc_spool_takes_writes(const tc_spool *spool);

/* Durably stores a write. TC_ERR_NO_SPACE if the spool is full. */
TC_MUST_CHECK tc_status tc_spool_append(tc_spool *spool, const tc_write_batch *batch);

/* The numbers of the first and the last segment, which rise from 1; 0 if there is none. */
uint64_t tc_spool_oldest(tc_spool *spool);
uint64_t tc_spool_newest(tc_spool *spool);

/* Zeroed, it is empty. */
typedef struct {
    tc_buf bytes;
    size_t at;
    bool damaged;
} tc_segment;

/* One thread at a time may read and remove the oldest segment. */
TC_MUST_CHECK tc_status tc_spool_read(tc_spool *spool, tc_segment *segment);

/* Fills an empty batch with the next write that is sound. It stays empty at the end. */
TC_MUST_CHECK tc_status tc_spool_next(tc_spool *spool, tc_segment *segment, tc_write_batch *batch);

/* Removes it durably, so that it cannot come back and replace later values. With `keep` it is set
 * aside, which is logged. */
TC_MUST_CHECK tc_status tc_spool_remove(tc_spool *spool, bool keep);

#endif
