/* spool: the writes that the server does not have yet, on disk and sealed for the identity.
 *
 * It is a directory of segments, each named by its number in 16 hex digits and ".spool":
 *
 *   "timecrypt spool 2\n", then for each write: u32 length, u32 its complement, and a batch
 *   (client/gateway/ingest/write_batch.h) under tc_client_seal for "timecrypt gateway spool"
 *
 * Each has a receipt (receipt.h). Format 1, of release 0.1.0, has no receipts, and no booleans or
 * text in its batches. Any thread may use a spool. Invariants:
 *
 *   1. A segment is never appended to after a restart, an error or a reading. So only its end can
 *      be torn, and that write was never acknowledged.
 *   2. A segment is removed only once the server has all of it. If anything in it was lost or
 *      refused, it is renamed to ".kept". One that is missing leaves an empty file of that name.
 *   3. Each loss is logged and counted. */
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

/* Durably adds a write to a kept file, whose path it appends. TC_ERR_NO_SPACE once kept files take
 * half of the spool, so that they leave room for the writes that wait. */
TC_MUST_CHECK tc_status tc_spool_set_aside(tc_spool *spool, const tc_write_batch *batch,
                                           tc_buf *path);

/* The numbers of the first and the last segment, which rise from 1; 0 if there is none. */
uint64_t tc_spool_oldest(tc_spool *spool);
uint64_t tc_spool_newest(tc_spool *spool);

/* Zeroed, it is empty. */
typedef struct {
    tc_buf bytes;
    size_t at;
    bool has_receipt;
    uint64_t acknowledged_bytes;
    enum {
        TC_SEGMENT_SOUND,
        TC_SEGMENT_TORN, /* or cut short: without a receipt, nothing tells which */
        /* These three have lost writes. */
        TC_SEGMENT_DAMAGED,
        TC_SEGMENT_SHORTENED,
        TC_SEGMENT_MISSING
    } state;
} tc_segment;

/* One thread at a time may read and remove the oldest segment. */
TC_MUST_CHECK tc_status tc_spool_read(tc_spool *spool, tc_segment *segment);

/* Fills an empty batch with the next write that is sound. It stays empty at the end, and the
 * segment's state is then known. */
TC_MUST_CHECK tc_status tc_spool_next(tc_spool *spool, tc_segment *segment, tc_write_batch *batch);

/* Removes it durably, so that it cannot come back and replace later values. If it has lost writes,
 * or with `keep`, it is set aside. */
TC_MUST_CHECK tc_status tc_spool_remove(tc_spool *spool, const tc_segment *segment, bool keep);

typedef struct {
    uint64_t max_bytes, bytes; /* with the kept files */
    uint64_t files, kept_files;
    uint64_t losses; /* segments, since it was opened */
    int64_t lag_ns;  /* the age of the oldest write that waits */
    bool is_full;
    bool is_failing; /* an append has lately failed for another reason */
} tc_spool_facts;

/* All zeros for NULL. It notices kept files that someone has removed. */
tc_spool_facts tc_spool_inspect(tc_spool *spool);

#endif
