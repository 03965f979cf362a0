/* spares: Read calls that are kept open between queries, since starting and ending a call costs
 * more than a short query does. A zeroed set is empty. The caller locks it. */
#ifndef TC_CLIENT_SDK_SESSION_SPARES_H
#define TC_CLIENT_SDK_SESSION_SPARES_H

#include "proto/rpc.h"

enum {
    TC_MAX_SPARES = 128
};

typedef struct {
    size_t count;
    struct {
        tc_call *call;
        int64_t started_ms, kept_ms;
    } calls[TC_MAX_SPARES]; /* the longest idle first */
} tc_spares;

/* False if the call is too old or there is no room, and is still the caller's. */
bool tc_spares_keep(tc_spares *spares, tc_call *call, int64_t started_ms);

/* False if none is fresh enough for the server to have kept it. */
bool tc_spares_take(tc_spares *spares, tc_call **call, int64_t *started_ms);

void tc_spares_clear(tc_spares *spares);

#endif
