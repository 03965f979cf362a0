/* services: what the gateway's routes work with. */
#ifndef TC_CLIENT_GATEWAY_SERVICES_H
#define TC_CLIENT_GATEWAY_SERVICES_H

#include "client/gateway/catalog.h"
#include "client/gateway/courier.h"
#include "client/gateway/http.h"

typedef struct {
    tc_client *client;
    const char *id; /* the identity's */
    tc_catalog *catalog;
    tc_courier *courier;
} tc_services;

/* Answers one request, on one of many threads. A failure becomes {"error": tc_last_error()}, under
 * the reply's code if that is set, and else under one that suits the status. */
typedef tc_status tc_route_handler(const tc_services *services, const tc_http_request *request,
                                   tc_http_reply *reply);

/* The streams whose names start with `prefix`, sorted by name, once every acknowledged write has
 * reached the server. Every query starts here. Call tc_stream_set_free whatever this returns. */
static inline TC_MUST_CHECK tc_status tc_services_streams(const tc_services *services,
                                                          const char *prefix,
                                                          tc_stream_set *streams)
{
    TC_TRY(tc_courier_settle(services->courier));
    return tc_catalog_select(services->catalog, prefix, streams);
}

#endif
