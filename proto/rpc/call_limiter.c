#include "proto/rpc/call_limiter.h"

#include "proto/rpc/message.h"

#define HEALTH "/grpc.health.v1.Health/"

enum {
    MAX_HEALTH_CHECKS = 16,
    MAX_HEALTH_WATCHES = 64,
    /* Always granted; the number of slots bounds their sum. */
    SMALL_REQUEST_BYTES = 64 << 10
};

void tc_call_limiter_init(tc_call_limiter *limiter, const tc_rpc_listener *listener)
{
    size_t calls = listener->max_calls > 0 ? listener->max_calls : TC_RPC_DEFAULT_MAX_CALLS;
    size_t budget =
        listener->budget_bytes > 0 ? listener->budget_bytes : TC_RPC_DEFAULT_BUDGET_BYTES;
    bool reserves = listener->reserved_methods != NULL;
    /* A request is held once joined and once decoded, and a fragment twice more on its way in. */
    size_t largest =
        2 * (TC_MIN(listener->max_request_bytes, TC_MAX_REQUEST_BYTES) + TC_RPC_MAX_MESSAGE_BYTES);
    size_t kept = reserves ? budget / 4 : 0, ordinary = TC_MAX(budget - kept, largest);
    *limiter = (tc_call_limiter){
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
    pthread_mutex_init(&limiter->lock, NULL);
}

void tc_call_limiter_destroy(tc_call_limiter *limiter)
{
    pthread_mutex_destroy(&limiter->lock);
}

size_t tc_call_limiter_capacity(const tc_call_limiter *limiter)
{
    size_t sum = 0;
    for (size_t i = 0; i < TC_POOL_COUNT; i++) {
        sum += limiter->max_calls[i];
    }
    return sum;
}

tc_rpc_load tc_call_limiter_load(tc_call_limiter *limiter)
{
    pthread_mutex_lock(&limiter->lock);
    tc_rpc_load load = limiter->load;
    pthread_mutex_unlock(&limiter->lock);
    return load;
}

tc_status tc_call_limiter_overloaded(void)
{
    return TC_FAIL(TC_ERR_UNAVAILABLE, "the server is overloaded; try again");
}

static tc_pool pool_of(const tc_call_limiter *limiter, tc_bytes method)
{
    for (const char *const *name = limiter->reserved_methods; name != NULL && *name != NULL;
         name++) {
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

tc_status tc_call_limiter_enter(tc_call_limiter *limiter, tc_bytes method, tc_call_slot *slot)
{
    tc_pool pool = pool_of(limiter, method);
    pthread_mutex_lock(&limiter->lock);
    bool admitted = limiter->running[pool] < limiter->max_calls[pool];
    limiter->running[pool] += admitted;
    limiter->load.calls_running += admitted;
    limiter->load.refused_total += !admitted;
    pthread_mutex_unlock(&limiter->lock);
    *slot = (tc_call_slot){admitted ? limiter : NULL, pool, 0};
    return admitted ? TC_OK : tc_call_limiter_overloaded();
}

void tc_call_limiter_leave(tc_call_slot *slot)
{
    tc_call_limiter *limiter = slot->limiter;
    if (limiter != NULL) {
        pthread_mutex_lock(&limiter->lock);
        limiter->running[slot->pool]--;
        limiter->load.calls_running--;
        limiter->load.request_bytes -= slot->bytes;
        pthread_mutex_unlock(&limiter->lock);
    }
    *slot = (tc_call_slot){0};
}

/* Needs the lock. */
static void set_share(tc_call_slot *slot, size_t bytes)
{
    slot->limiter->load.request_bytes += bytes - slot->bytes;
    slot->bytes = bytes;
}

tc_status tc_call_slot_hold(tc_call_slot *slot, size_t bytes)
{
    tc_call_limiter *limiter = slot->limiter;
    pthread_mutex_lock(&limiter->lock);
    size_t others = limiter->load.request_bytes - slot->bytes;
    /* A request that decodes to more than a small budget could otherwise never be served. */
    bool granted = bytes <= TC_MAX(slot->bytes, (size_t)SMALL_REQUEST_BYTES) || others == 0 ||
                   others + bytes <= limiter->max_bytes[slot->pool];
    set_share(slot, granted ? bytes : 0);
    limiter->load.refused_total += !granted;
    pthread_mutex_unlock(&limiter->lock);
    return granted ? TC_OK : tc_call_limiter_overloaded();
}

void tc_call_slot_shrink(tc_call_slot *slot, size_t bytes)
{
    if (bytes < slot->bytes) {
        pthread_mutex_lock(&slot->limiter->lock);
        set_share(slot, bytes);
        pthread_mutex_unlock(&slot->limiter->lock);
    }
}
