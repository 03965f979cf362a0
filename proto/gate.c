#include "proto/gate.h"

#include "proto/message.h"

#define HEALTH "/grpc.health.v1.Health/"

enum {
    MAX_HEALTH_CHECKS = 16,
    MAX_HEALTH_WATCHES = 64,
    /* Always granted; the number of slots bounds their sum. */
    SMALL_REQUEST_BYTES = 64 << 10
};

void tc_gate_init(tc_gate *gate, const tc_rpc_listener *listener)
{
    size_t calls = listener->max_calls > 0 ? listener->max_calls : TC_RPC_DEFAULT_MAX_CALLS;
    size_t budget =
        listener->budget_bytes > 0 ? listener->budget_bytes : TC_RPC_DEFAULT_BUDGET_BYTES;
    bool reserves = listener->reserved_methods != NULL;
    /* A request is held once joined and once decoded, and a fragment twice more on its way in. */
    size_t largest =
        2 * (TC_MIN(listener->max_request_bytes, TC_MAX_REQUEST_BYTES) + TC_RPC_MAX_MESSAGE_BYTES);
    size_t kept = reserves ? budget / 4 : 0, ordinary = TC_MAX(budget - kept, largest);
    *gate = (tc_gate){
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
    pthread_mutex_init(&gate->lock, NULL);
}

void tc_gate_destroy(tc_gate *gate)
{
    pthread_mutex_destroy(&gate->lock);
}

size_t tc_gate_capacity(const tc_gate *gate)
{
    size_t sum = 0;
    for (size_t i = 0; i < TC_POOL_COUNT; i++) {
        sum += gate->max_calls[i];
    }
    return sum;
}

tc_rpc_load tc_gate_load(tc_gate *gate)
{
    pthread_mutex_lock(&gate->lock);
    tc_rpc_load load = gate->load;
    pthread_mutex_unlock(&gate->lock);
    return load;
}

tc_status tc_gate_overloaded(void)
{
    return TC_FAIL(TC_ERR_UNAVAILABLE, "the server is overloaded; try again");
}

static tc_pool pool_of(const tc_gate *gate, tc_bytes method)
{
    for (const char *const *name = gate->reserved_methods; name != NULL && *name != NULL; name++) {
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

tc_status tc_gate_enter(tc_gate *gate, tc_bytes method, tc_ticket *ticket)
{
    tc_pool pool = pool_of(gate, method);
    pthread_mutex_lock(&gate->lock);
    bool admitted = gate->running[pool] < gate->max_calls[pool];
    gate->running[pool] += admitted;
    gate->load.calls_running += admitted;
    gate->load.refused_total += !admitted;
    pthread_mutex_unlock(&gate->lock);
    *ticket = (tc_ticket){admitted ? gate : NULL, pool, 0};
    return admitted ? TC_OK : tc_gate_overloaded();
}

void tc_gate_leave(tc_ticket *ticket)
{
    tc_gate *gate = ticket->gate;
    if (gate != NULL) {
        pthread_mutex_lock(&gate->lock);
        gate->running[ticket->pool]--;
        gate->load.calls_running--;
        gate->load.request_bytes -= ticket->bytes;
        pthread_mutex_unlock(&gate->lock);
    }
    *ticket = (tc_ticket){0};
}

/* Needs the lock. */
static void set_share(tc_ticket *ticket, size_t bytes)
{
    ticket->gate->load.request_bytes += bytes - ticket->bytes;
    ticket->bytes = bytes;
}

tc_status tc_ticket_hold(tc_ticket *ticket, size_t bytes)
{
    tc_gate *gate = ticket->gate;
    pthread_mutex_lock(&gate->lock);
    size_t others = gate->load.request_bytes - ticket->bytes;
    /* A request that decodes to more than a small budget could otherwise never be served. */
    bool granted = bytes <= TC_MAX(ticket->bytes, (size_t)SMALL_REQUEST_BYTES) || others == 0 ||
                   others + bytes <= gate->max_bytes[ticket->pool];
    set_share(ticket, granted ? bytes : 0);
    gate->load.refused_total += !granted;
    pthread_mutex_unlock(&gate->lock);
    return granted ? TC_OK : tc_gate_overloaded();
}

void tc_ticket_shrink(tc_ticket *ticket, size_t bytes)
{
    if (bytes < ticket->bytes) {
        pthread_mutex_lock(&ticket->gate->lock);
        set_share(ticket, bytes);
        pthread_mutex_unlock(&ticket->gate->lock);
    }
}
