/* courier: gets writes to the server in the order of their arrival, or else into the spool.
 *
 * One thread owns the writer, and sends all the parcels that wait as one flush. A request waits for
 * that. If the server is unreachable or slow, the request puts its parcel in the spool instead.
 * Nothing that starts later overtakes the spool, so an earlier value never replaces a later one. */
#ifndef TC_CLIENT_GATEWAY_COURIER_H
#define TC_CLIENT_GATEWAY_COURIER_H

#include "client/gateway/catalog.h"
#include "client/gateway/spool.h"

typedef struct tc_courier tc_courier;

/* `spool` may be NULL. */
TC_MUST_CHECK tc_status tc_courier_start(tc_client *client, tc_catalog *catalog, tc_spool *spool,
                                         tc_courier **courier);
void tc_courier_stop(tc_courier *courier);

/* Waits until the parcel is durable. It takes the parcel's contents.
 * TC_ERR_INVALID if the server refused some points for good; the others are stored. */
TC_MUST_CHECK tc_status tc_courier_send(tc_courier *courier, tc_parcel *parcel);

/* Waits until what is now in the spool has reached the server. */
TC_MUST_CHECK tc_status tc_courier_settle(tc_courier *courier);

#endif
