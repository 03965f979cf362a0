/* write_queue: gets writes to the server in the order of their arrival, or else into the spool.
 *
 * One thread owns the writer, and sends all the batches that wait as one flush. A request waits for
 * that. If the server is unreachable or slow, the request puts its batch in the spool instead.
 *
 * Invariants:
 *
 *   1. A request succeeds only once its batch is on the server's disk or on the spool's.
 *   2. Nothing that starts later overtakes the spool, so an earlier value never replaces a later
 *      one.
 *   3. A batch may be stored twice. That does no harm, because a point replaces itself. */
#ifndef TC_CLIENT_GATEWAY_INGEST_WRITE_QUEUE_H
#define TC_CLIENT_GATEWAY_INGEST_WRITE_QUEUE_H

#include "client/gateway/core/stream_cache.h"
#include "client/gateway/ingest/spool.h"

typedef struct tc_write_queue tc_write_queue;

/* `spool` may be NULL. */
TC_MUST_CHECK tc_status tc_write_queue_start(tc_client *client, tc_stream_cache *cache,
                                             tc_spool *spool, tc_write_queue **write_queue);
void tc_write_queue_stop(tc_write_queue *write_queue);

/* Waits until the batch is durable. It takes the batch's contents.
 * TC_ERR_INVALID if the server refused some points for good; the others are stored. Those that it
 * refused because their stream is damaged are set aside in the spool, if that has room. */
TC_MUST_CHECK tc_status tc_write_queue_send(tc_write_queue *write_queue, tc_write_batch *batch);

/* Waits until what is now in the spool has reached the server. */
TC_MUST_CHECK tc_status tc_write_queue_settle(tc_write_queue *write_queue);

typedef struct {
    uint64_t written_points, refused_points, writes_set_aside;
    tc_status failure; /* why writes do not reach the server, as far as recent ones show */
    bool is_stuck;     /* writes wait in the spool, and none has left it for a minute */
} tc_write_queue_facts;

tc_write_queue_facts tc_write_queue_inspect(tc_write_queue *write_queue);

#endif
