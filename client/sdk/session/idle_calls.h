/* idle_calls: Read calls that are kept open between queries, since starting and ending a call costs
 * more than a short query does. A zeroed set is empty. The caller locks it. */
#ifndef TC_CLIENT_SDK_SESSION_IDLE_CALLS_H
#define TC_CLIENT_SDK_SESSION_IDLE_CALLS_H

#include "proto/rpc/rpc.h"

enum {
    TC_MAX_IDLE_CALLS = 128
};

typedef struct {
    size_t count;
    struct {
        tc_call *call;
        int64_t started_ms, kept_ms;
    } calls[TC_MAX_IDLE_CALLS]; /* the longest idle first */
} tc_idle_calls;

/* False if the call is too old or there is no room, and is still the caller's. */
bool tc_idle_calls_keep(tc_idle_calls *idle_calls, tc_call *call, int64_t started_ms);

/* False if none is fresh enough for the server to have kept it. */
bool tc_idle_calls_take(tc_idle_calls *idle_calls, tc_call **call, int64_t *started_ms);

void tc_idle_calls_clear(tc_idle_calls *idle_calls);

#endif
