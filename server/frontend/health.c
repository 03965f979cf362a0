#include "server/frontend/health.h"

#include "proto/api/api.h"
#include "proto/health.pb-c.h"

#include <stdatomic.h>

#define HEALTH(name) GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__##name

/* A watch holds a thread and needs no token, so there may only be a few. */
enum {
    MAX_WATCHES = 32,
    WATCH_INTERVAL_MS = 250
};

typedef Grpc__Health__V1__HealthCheckResponse__ServingStatus health;

static tc_status receive_request(tc_call *call, bool *known)
{
    tc_arena arena = {0};
    void *message;
    tc_status status = tc_message_expect(call, &grpc__health__v1__health_check_request__descriptor,
                                         TC_ERR_INVALID, &arena, &message);
    if (status == TC_OK) {
        const char *service = ((Grpc__Health__V1__HealthCheckRequest *)message)->service;
        *known = service[0] == '\0' || strcmp(service, TC_SERVICE) == 0;
    }
    tc_arena_free(&arena);
    return status;
}

static health health_of(tc_backend *backend)
{
    return backend->check(backend, false) == TC_OK ? HEALTH(SERVING) : HEALTH(NOT_SERVING);
}

static tc_status send_health(tc_call *call, health value, bool last)
{
    Grpc__Health__V1__HealthCheckResponse response = GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__INIT;
    response.status = value;
    return tc_message_send(call, &response.base, last);
}

tc_status tc_health_check(tc_backend *backend, tc_call *call)
{
    bool known;
    TC_TRY(receive_request(call, &known));
    return known ? send_health(call, health_of(backend), true)
                 : TC_FAIL(TC_ERR_NOT_FOUND, "unknown service");
}

static tc_status watch(tc_backend *backend, tc_call *call)
{
    bool known;
    TC_TRY(receive_request(call, &known));
    health sent = HEALTH(UNKNOWN);
    do {
        health now = known ? health_of(backend) : HEALTH(SERVICE_UNKNOWN);
        if (now != sent) {
            TC_TRY(send_health(call, now, false));
            sent = now;
        }
    } while (!tc_call_wait_for_end(call, WATCH_INTERVAL_MS));
    TC_TRY(send_health(call, HEALTH(NOT_SERVING), false));
    return TC_FAIL(TC_ERR_UNAVAILABLE, "the server is stopping");
}

tc_status tc_health_watch(tc_backend *backend, tc_call *call)
{
    static atomic_int watches;
    tc_status status =
        ++watches <= MAX_WATCHES
            ? watch(backend, call)
            : TC_FAIL(TC_ERR_UNAVAILABLE, "at most %d health watches run at once", MAX_WATCHES);
    watches--;
    return status;
}
