/* write_request: one write as it is read. Bad items are counted, and the others still stored. */
#ifndef TC_CLIENT_GATEWAY_INGEST_WRITE_REQUEST_H
#define TC_CLIENT_GATEWAY_INGEST_WRITE_REQUEST_H

#include "client/gateway/core/services.h"
#include "client/gateway/ingest/write_queue.h"

/* Zeroed, it is empty. */
typedef struct {
    tc_write_batch batch;
    size_t dropped;
    char first_reason[TC_ERROR_BYTES];
} tc_write_request;

/* Counts an item that failed with TC_ERR_INVALID, and passes any other status on. */
TC_MUST_CHECK tc_status tc_write_request_skip_invalid(tc_write_request *write, tc_status status);

/* Unless reading ended in the failure `status`, stores the points. Frees them, and fills in the
 * reply: 204, 400 for what will never be stored, 413 for too much, or 503. */
TC_MUST_CHECK tc_status tc_write_request_finish(tc_write_request *write, tc_status status,
                                                const tc_services *services, tc_http_reply *reply);

/* The items that this process has skipped. */
double tc_write_request_skipped_items(void);

#endif
