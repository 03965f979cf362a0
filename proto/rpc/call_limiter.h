/* call_limiter: which calls a listener runs, and how much memory their requests may hold. Private
 * to the gRPC adapter.
 *
 * Each kind of call has slots of its own, so that one kind cannot starve another. Nothing waits
 * here: calls that each held part of a request would wait for one another. */
#ifndef TC_PROTO_RPC_CALL_LIMITER_H
#define TC_PROTO_RPC_CALL_LIMITER_H

#include "proto/rpc/rpc.h"

#include <pthread.h>

typedef enum {
    TC_POOL_ORDINARY,
    TC_POOL_RESERVED,
    TC_POOL_HEALTH_CHECK,
    TC_POOL_HEALTH_WATCH,
    TC_POOL_COUNT
} tc_pool;

typedef struct {
    const char *const *reserved_methods;
    size_t max_calls[TC_POOL_COUNT], max_bytes[TC_POOL_COUNT];

    pthread_mutex_t lock;
    size_t running[TC_POOL_COUNT];
    tc_rpc_load load;
} tc_call_limiter;

/* A running call's share. Zeroed if the call was refused. */
typedef struct {
    tc_call_limiter *limiter;
    tc_pool pool;
    size_t bytes;
} tc_call_slot;

void tc_call_limiter_init(tc_call_limiter *limiter, const tc_rpc_listener *listener);
void tc_call_limiter_destroy(tc_call_limiter *limiter);

/* How many calls can run at once. */
size_t tc_call_limiter_capacity(const tc_call_limiter *limiter);
tc_rpc_load tc_call_limiter_load(tc_call_limiter *limiter);

/* The failure that every refusal gives. */
tc_status tc_call_limiter_overloaded(void);

TC_MUST_CHECK tc_status tc_call_limiter_enter(tc_call_limiter *limiter, tc_bytes method,
                                              tc_call_slot *slot);
void tc_call_limiter_leave(tc_call_slot *slot);

/* Sets the call's share. A refusal takes all of it away in the same step, so that of several calls
 * that outgrow the budget together, one goes on. */
TC_MUST_CHECK tc_status tc_call_slot_hold(tc_call_slot *slot, size_t bytes);

/* Lowers the call's share to `bytes`, if it is more. */
void tc_call_slot_shrink(tc_call_slot *slot, size_t bytes);

#endif
