#include "client/gateway/ingest/write_request.h"

#include "base/metrics.h"

#include <stdio.h>

static tc_counter skipped_items;

double tc_write_request_skipped_items(void)
{
    return tc_counter_value(&skipped_items);
}

tc_status tc_write_request_skip_invalid(tc_write_request *write, tc_status status)
{
    if (status == TC_ERR_INVALID && write->dropped++ == 0) {
        snprintf(write->first_reason, sizeof write->first_reason, "%s", tc_last_error());
    }
    return status == TC_ERR_INVALID ? TC_OK : status;
}

/* Takes out the points of the streams that the token does not allow. */
static tc_status restrict_batch(tc_write_request *write, const tc_services *services)
{
    tc_write_batch *batch = &write->batch, allowed = {0};
    tc_map names = {0};
    size_t dropped = write->dropped;
    for (size_t i = 0; i < batch->streams.keys.count; i++) {
        const char *name = tc_map_text(&batch->streams, i);
        TC_TRY(tc_write_request_skip_invalid(
            write, tc_services_allow(services, name)
                       ? TC_OK
                       : TC_FAIL(TC_ERR_INVALID, "this token cannot write to %.400s", name)));
    }
    if (write->dropped == dropped) {
        return TC_OK;
    }
    tc_status status = TC_OK;
    TC_EACH (name, &batch->streams.keys) {
        TC_THEN(status, tc_services_allow(services, (const char *)name->data)
                            ? tc_map_add(&names, *name, &(size_t){0})
                            : TC_OK);
    }
    TC_THEN(status, tc_write_batch_select(batch, &names, &allowed));
    tc_map_free(&names);
    tc_write_batch_free(batch);
    *batch = allowed;
    return status;
}

tc_status tc_write_request_finish(tc_write_request *write, tc_status status,
                                  const tc_services *services, tc_http_reply *reply)
{
    TC_THEN(status, services->pattern != NULL ? restrict_batch(write, services) : TC_OK);
    reply->code = status == TC_ERR_LIMIT ? 413 : 204;
    if (status == TC_OK && write->batch.points.count > 0) {
        status = tc_write_queue_send(services->write_queue, &write->batch);
        if (status == TC_ERR_INVALID) {
            tc_error_set("partial write: %s", tc_last_error());
        } else if (status != TC_OK) {
            reply->code = 503;
        }
    }
    tc_write_batch_free(&write->batch);
    if (write->dropped > 0) {
        tc_counter_add(&skipped_items, write->dropped);
    }
    return status == TC_OK && write->dropped > 0
               ? TC_FAIL(TC_ERR_INVALID, "partial write: %.900s dropped=%zu", write->first_reason,
                         write->dropped)
               : status;
}
