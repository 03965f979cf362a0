/* usher: which calls a listener runs, and how much memory their requests may hold. Private to the
 * gRPC adapter.
 *
 * Each kind of call has slots of its own, so that one kind cannot starve another. Nothing waits
 * here: calls that each held part of a request would wait for one another. */
#ifndef TC_PROTO_USHER_H
#define TC_PROTO_USHER_H

#include "proto/rpc.h"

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
} tc_usher;

/* A running call's share. Zeroed if the call was refused. */
typedef struct {
    tc_usher *usher;
    tc_pool pool;
    size_t bytes;
} tc_ticket;

void tc_usher_init(tc_usher *usher, const tc_rpc_listener *listener);
void tc_usher_destroy(tc_usher *usher);

/* How many calls can run at once. */
size_t tc_usher_capacity(const tc_usher *usher);
tc_rpc_load tc_usher_load(tc_usher *usher);

/* The failure that every refusal gives. */
tc_status tc_usher_overloaded(void);

TC_MUST_CHECK tc_status tc_usher_enter(tc_usher *usher, tc_bytes method, tc_ticket *ticket);
void tc_usher_leave(tc_ticket *ticket);

/* Sets the call's share. A refusal takes all of it away in the same step, so that of several calls
 * that outgrow the budget together, one goes on. */
TC_MUST_CHECK tc_status tc_ticket_hold(tc_ticket *ticket, size_t bytes);

/* Lowers the call's share to `bytes`, if it is more. */
void tc_ticket_shrink(tc_ticket *ticket, size_t bytes);

#endif
