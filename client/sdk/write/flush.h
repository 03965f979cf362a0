/* flush: writes out a writer's queues, in rounds. Each round is one change for each container. A
 * stream that is not where it was, or whose table is laid out anew, is found again and joins the
 * next. */
#ifndef TC_CLIENT_SDK_WRITE_FLUSH_H
#define TC_CLIENT_SDK_WRITE_FLUSH_H

#include "client/sdk/write/container_write.h"

typedef TC_VEC(tc_stream_queue *) tc_stream_queues;

/* What lasts from one flush to the next. Initialise `client` by name, and leave the rest zero. */
typedef struct {
    tc_client *client;
    tc_map container_ids;
    TC_VEC(tc_container_write *) containers;
    TC_VEC(tc_container_write *) owing; /* maintenance */
    tc_tally tally;
} tc_flusher;

/* The queues must be sorted. One stream's failure is noted in its queue, and does not hold up the
 * others. Returns the first. */
TC_MUST_CHECK tc_status tc_flush(tc_flusher *flusher, const tc_stream_queues *queues,
                                 tc_flush_kind kind, bool bulk, uint32_t timeout_ms);

/* Gives up the maintenance that is owed to a stream that stands alone. */
void tc_flusher_forget(tc_flusher *flusher, tc_stream *stream);

void tc_flusher_free(tc_flusher *flusher);

#endif
