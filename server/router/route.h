/* route: one request's tries at reaching the primaries. */
#ifndef TC_SERVER_ROUTER_ROUTE_H
#define TC_SERVER_ROUTER_ROUTE_H

#include "server/router/router.h"

/* Longer than a primary holds a commit that it cannot finish. */
enum {
    TC_ROUTE_TIMEOUT_MS = 12000
};

typedef struct {
    tc_cluster *cluster;
    int64_t deadline_ms, pause_ms;
    tc_node_id primaries[TC_SHARDS];
} tc_route;

TC_MUST_CHECK tc_status tc_route_begin(tc_cluster *cluster, tc_route *route);
bool tc_route_has_time(const tc_route *route);

/* Pauses and reads the map again. False once a failover would have been over. */
bool tc_route_again(tc_route *route);

/* Takes the shards of one primary out of `shards`, which is not empty. */
tc_shard_set tc_route_take(const tc_route *route, tc_shard_set *shards, tc_node_id *node);

/* Whether a call's failure is the request's fault, and so no reason to try again. */
static inline bool tc_route_is_final(tc_status status)
{
    return status == TC_ERR_INVALID || status == TC_ERR_LIMIT;
}

/* The backend's parts that have a file of their own. */
TC_MUST_CHECK tc_status tc_router_commit(tc_backend *backend, const tc_public_key *caller,
                                         tc_commit *commits, size_t count, tc_arena *arena,
                                         tc_outcome *outcomes);
TC_MUST_CHECK tc_status tc_router_open_session(tc_backend *backend, const tc_public_key *caller,
                                               tc_session **session);

#endif
