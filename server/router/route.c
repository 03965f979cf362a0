#include "server/router/route.h"

#include "base/clock.h"
#include "base/metrics.h"

enum {
    TIMEOUT_MS = 5000,
    /* Pauses double. They start short because most retries follow a planned handover. */
    FIRST_PAUSE_MS = 4,
    LONGEST_PAUSE_MS = 64
};

static tc_counter retries;

tc_status tc_route_begin(tc_cluster *cluster, tc_route *route)
{
    route->cluster = cluster;
    route->deadline_ms = tc_clock_monotonic_ms() + TIMEOUT_MS;
    route->pause_ms = FIRST_PAUSE_MS;
    return tc_cluster_primaries(cluster, route->primaries);
}

bool tc_route_has_time(const tc_route *route)
{
    return tc_clock_monotonic_ms() < route->deadline_ms;
}

bool tc_route_again(tc_route *route)
{
    if (!tc_route_has_time(route)) {
        return false;
    }
    tc_counter_add(&retries, 1);
    tc_clock_sleep_ms(route->pause_ms);
    route->pause_ms = TC_MIN(2 * route->pause_ms, (int64_t)LONGEST_PAUSE_MS);
    return tc_cluster_primaries(route->cluster, route->primaries) == TC_OK;
}

tc_shard_set tc_route_take(const tc_route *route, tc_shard_set *shards, tc_node_id *node)
{
    tc_shard_set taken = 0;
    *node = route->primaries[tc_shards_next(*shards, 0) % TC_SHARDS];
    TC_EACH_SHARD (shard, *shards) {
        taken |= route->primaries[shard] == *node ? TC_SHARD_BIT(shard) : 0;
    }
    *shards &= ~taken;
    return taken;
}

void tc_router_collect(tc_buf *metrics)
{
    tc_metrics_single(metrics, "timecrypt_route_retries_total", "counter",
                      "Tries after a storage node failed or refused.", tc_counter_value(&retries));
}
