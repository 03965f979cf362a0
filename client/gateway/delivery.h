/* delivery: stores parcels on the server, and tells what it will never take from what may pass. */
#ifndef TC_CLIENT_GATEWAY_DELIVERY_H
#define TC_CLIENT_GATEWAY_DELIVERY_H

#include "client/gateway/catalog.h"
#include "client/gateway/parcel.h"

typedef struct {
    tc_parcel parcel;
    tc_buf refusal; /* why some points will never be stored; empty if all were */
    tc_stream_set streams;
} tc_consignment;

void tc_consignment_free(tc_consignment *consignment);

/* Zeroed apart from the first two, it is ready. It belongs to one thread. */
typedef struct {
    tc_client *client;
    tc_catalog *catalog;
    tc_writer *writer;
    uint64_t resets; /* of the catalog, when the writer was made */
} tc_delivery;

/* Stores them in order, with one flush if none is refused. After a failure, which may pass, any of
 * the points may have been stored. */
TC_MUST_CHECK tc_status tc_delivery_run(tc_delivery *delivery, tc_consignment *const *consignments,
                                        size_t count);
void tc_delivery_free(tc_delivery *delivery);

#endif
