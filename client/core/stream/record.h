/* record: the bytes that tie a record to its place and to its chunk. The SDK and devices share it.
 *
 *   place      stream id, u64 series, generation, columns, group and window, salt
 *   chunk ref  key, hash("timecrypt v1 chunk", sealed chunk), u64 first time, u64 end time
 *   MAC        mac(key, "timecrypt v1 record", place | u64 digest length | digest | summary), which
 *              no reader can make. In a tagged run the key is the window's summary key in the
 *              writers' tree and 16 zero bytes, and in any other it is the generation secret. */
#ifndef TC_CLIENT_CORE_STREAM_RECORD_H
#define TC_CLIENT_CORE_STREAM_RECORD_H

#include "client/core/stream/runs.h"
#include "crypto/public/hash.h"

typedef struct {
    tc_block key;
    tc_hash hash;
    tc_range times; /* from its first point to just after its last; empty for no chunk */
} tc_chunk_ref;

/* Where a record lies. */
typedef struct {
    tc_track track;
    int64_t window;
    const tc_run *run;
} tc_place;

typedef struct {
    tc_stream_id stream;
    uint8_t numbers[5][8];
    tc_block salt;
} tc_place_bytes;

tc_place_bytes tc_record_place(const tc_stream_id *stream, const tc_place *place);
tc_hash tc_record_chunk_hash(tc_bytes sealed);
void tc_record_put_chunk_ref(const tc_chunk_ref *chunk, tc_buf *out);
tc_block tc_record_mac(const tc_secret *key, const tc_place_bytes *place, tc_bytes digest,
                       tc_bytes summary);

#endif
