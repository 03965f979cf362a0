/* services: what the gateway's routes work with. */
#ifndef TC_CLIENT_GATEWAY_CORE_SERVICES_H
#define TC_CLIENT_GATEWAY_CORE_SERVICES_H

#include "client/gateway/core/stream_cache.h"

#include "base/name.h"
#include "client/gateway/core/http.h"

typedef struct {
    tc_client *client;
    const char *id; /* the identity's */
    tc_stream_cache *cache;
    struct tc_write_queue *write_queue; /* ingest/write_queue.h */
    struct tc_series_pool *series_pool; /* ingest/series_pool.h */
    struct tc_gateway_monitor *monitor; /* monitor.h */

    /* Of a request with a restricted token. */
    const char *pattern; /* canonical: the streams that it may use; NULL for all */
    bool only_writes;
} tc_services;

static inline bool tc_services_allow(const tc_services *services, const char *stream)
{
    return services->pattern == NULL || tc_name_matches(services->pattern, stream);
}

static inline TC_MUST_CHECK tc_status tc_services_check_reading(const tc_services *services)
{
    return services->only_writes ? TC_FAIL(TC_ERR_DENIED, "this token can only write") : TC_OK;
}

/* Answers one request, on one of many threads. A failure becomes {"error": tc_last_error()}, under
 * the reply's code if that is set, and else under one that suits the status. */
typedef tc_status tc_route_handler(const tc_services *services, const tc_http_request *request,
                                   tc_http_reply *reply);

#endif
