/* gate: which calls a listener runs, and how much memory their requests may hold. Private to the
 * gRPC adapter.
 *
 * Each kind of call has slots of its own, so that one kind cannot starve another. Nothing waits
 * here: calls that each held part of a request would wait for one another. */
#ifndef TC_PROTO_GATE_H
#define TC_PROTO_GATE_H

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
} tc_gate;

/* A running call's share. Zeroed if the call was refused. */
typedef struct {
    tc_gate *gate;
    tc_pool pool;
    size_t bytes;
} tc_ticket;

void tc_gate_init(tc_gate *gate, const tc_rpc_listener *listener);
void tc_gate_destroy(tc_gate *gate);

/* How many calls can run at once. */
size_t tc_gate_capacity(const tc_gate *gate);
tc_rpc_load tc_gate_load(tc_gate *gate);

/* The failure that every refusal gives. */
tc_status tc_gate_overloaded(void);

TC_MUST_CHECK tc_status tc_gate_enter(tc_gate *gate, tc_bytes method, tc_ticket *ticket);
void tc_gate_leave(tc_ticket *ticket);

/* Sets the call's share. A refusal takes all of it away in the same step, so that of several calls
 * that outgrow the budget together, one goes on. */
TC_MUST_CHECK tc_status tc_ticket_hold(tc_ticket *ticket, size_t bytes);

/* Lowers the call's share to `bytes`, if it is more. */
void tc_ticket_shrink(tc_ticket *ticket, size_t bytes);

#endif
