/* batch_writer: stores batches on the server, and tells permanent refusals from transient failures.
 */
#ifndef TC_CLIENT_GATEWAY_INGEST_BATCH_WRITER_H
#define TC_CLIENT_GATEWAY_INGEST_BATCH_WRITER_H

#include "client/gateway/ingest/column_cache.h"
#include "client/gateway/ingest/write_batch.h"

typedef struct {
    tc_write_batch batch;
    tc_buf refusal;         /* why some points will never be stored; empty if all were */
    tc_map damaged;         /* the names of the streams that refused for damage on the server */
    size_t unstored_points; /* refused, or discarded by a rule */
    TC_VEC(size_t) places;  /* of its streams in the column cache, during a try */
} tc_pending_batch;

void tc_pending_batch_free(tc_pending_batch *pending);

/* Initialise `client` and `cache` by name, and leave the rest zero. It belongs to one
 * thread. */
typedef struct {
    tc_client *client;
    tc_stream_cache *cache;
    tc_writer *writer;
    tc_column_cache columns;
    bool checks_times; /* of each point, which pays only once the server has refused a write */
    bool leaves_out_text;
    tc_stream_cache_losses losses; /* of the cache, before the last try */
} tc_batch_writer;

/* Stores them in order, with one flush if none is refused. After a failure, which may pass, any of
 * the points may have been stored. */
TC_MUST_CHECK tc_status tc_batch_writer_run(tc_batch_writer *batch_writer,
                                            tc_pending_batch *const *batches, size_t count);
void tc_batch_writer_free(tc_batch_writer *batch_writer);

#endif
