#include "proto/usher.h"

#include "proto/message.h"

#define HEALTH "/grpc.health.v1.Health/"

enum {
    MAX_HEALTH_CHECKS = 16,
    MAX_HEALTH_WATCHES = 64,
    /* Always granted; the number of slots bounds their sum. */
    SMALL_REQUEST_BYTES = 64 << 10
};

void tc_usher_init(tc_usher *usher, const tc_rpc_listener *listener)
{
    size_t calls = listener->max_calls > 0 ? listener->max_calls : TC_RPC_DEFAULT_MAX_CALLS;
    size_t budget =
        listener->budget_bytes > 0 ? listener->budget_bytes : TC_RPC_DEFAULT_BUDGET_BYTES;
    bool reserves = listener->reserved_methods != NULL;
    /* A request is held once joined and once decoded, and a fragment twice more on its way in. */
    size_t largest =
        2 * (TC_MIN(listener->max_request_bytes, TC_MAX_REQUEST_BYTES) + TC_RPC_MAX_MESSAGE_BYTES);
    size_t kept = reserves ? budget / 4 : 0, ordinary = TC_MAX(budget - kept, largest);
    *usher = (tc_usher){
        .reserved_methods = listener->reserved_methods,
        .max_calls = {[TC_POOL_ORDINARY] = calls,
                      [TC_POOL_RESERVED] = reserves ? calls : 0,
                      [TC_POOL_HEALTH_CHECK] = MAX_HEALTH_CHECKS,
                      [TC_POOL_HEALTH_WATCH] = MAX_HEALTH_WATCHES},
        .max_bytes = {[TC_POOL_ORDINARY] = ordinary,
                      [TC_POOL_RESERVED] = ordinary + kept,
                      [TC_POOL_HEALTH_CHECK] = ordinary,
                      [TC_POOL_HEALTH_WATCH] = ordinary},
    };
    pthread_mutex_init(&usher->lock, NULL);
}

void tc_usher_destroy(tc_usher *usher)
{
    pthread_mutex_destroy(&usher->lock);
}

size_t tc_usher_capacity(const tc_usher *usher)
{
    size_t sum = 0;
    for (size_t i = 0; i < TC_POOL_COUNT; i++) {
        sum += usher->max_calls[i];
    }
    return sum;
}

tc_rpc_load tc_usher_load(tc_usher *usher)
{
    pthread_mutex_lock(&usher->lock);
    tc_rpc_load load = usher->load;
    pthread_mutex_unlock(&usher->lock);
    return load;
}

tc_status tc_usher_overloaded(void)
{
    return TC_FAIL(TC_ERR_UNAVAILABLE, "the server is overloaded; try again");
}

static tc_pool pool_of(const tc_usher *usher, tc_bytes method)
{
    for (const char *const *name = usher->reserved_methods; name != NULL && *name != NULL; name++) {
        if (tc_bytes_equal(method, tc_bytes_text(*name))) {
            return TC_POOL_RESERVED;
        }
    }
    if (tc_bytes_equal(method, tc_bytes_text(HEALTH "Check"))) {
        return TC_POOL_HEALTH_CHECK;
    }
    return tc_bytes_equal(method, tc_bytes_text(HEALTH "Watch")) ? TC_POOL_HEALTH_WATCH
                                                                 : TC_POOL_ORDINARY;
}

tc_status tc_usher_enter(tc_usher *usher, tc_bytes method, tc_ticket *ticket)
{
    tc_pool pool = pool_of(usher, method);
    pthread_mutex_lock(&usher->lock);
    bool admitted = usher->running[pool] < usher->max_calls[pool];
    usher->running[pool] += admitted;
    usher->load.calls_running += admitted;
    usher->load.refused_total += !admitted;
    pthread_mutex_unlock(&usher->lock);
    *ticket = (tc_ticket){admitted ? usher : NULL, pool, 0};
    return admitted ? TC_OK : tc_usher_overloaded();
}

void tc_usher_leave(tc_ticket *ticket)
{
    tc_usher *usher = ticket->usher;
    if (usher != NULL) {
        pthread_mutex_lock(&usher->lock);
        usher->running[ticket->pool]--;
        usher->load.calls_running--;
        usher->load.request_bytes -= ticket->bytes;
        pthread_mutex_unlock(&usher->lock);
    }
    *ticket = (tc_ticket){0};
}

/* Needs the lock. */
static void set_share(tc_ticket *ticket, size_t bytes)
{
    ticket->usher->load.request_bytes += bytes - ticket->bytes;
    ticket->bytes = bytes;
}

tc_status tc_ticket_hold(tc_ticket *ticket, size_t bytes)
{
    tc_usher *usher = ticket->usher;
    pthread_mutex_lock(&usher->lock);
    size_t others = usher->load.request_bytes - ticket->bytes;
    /* A request that decodes to more than a small budget could otherwise never be served. */
    bool granted = bytes <= TC_MAX(ticket->bytes, (size_t)SMALL_REQUEST_BYTES) || others == 0 ||
                   others + bytes <= usher->max_bytes[ticket->pool];
    set_share(ticket, granted ? bytes : 0);
    usher->load.refused_total += !granted;
    pthread_mutex_unlock(&usher->lock);
    return granted ? TC_OK : tc_usher_overloaded();
}

void tc_ticket_shrink(tc_ticket *ticket, size_t bytes)
{
    if (bytes < ticket->bytes) {
        pthread_mutex_lock(&ticket->usher->lock);
        set_share(ticket, bytes);
        pthread_mutex_unlock(&ticket->usher->lock);
    }
}
