/* verify: compares checksums of each shard's copies. Only copies at one position can be compared,
 * so a shard that is being written may take several tries. */
#include "base/clock.h"
#include "server/cluster/protocol.h"
#include "server/operator/commands.h"

#include <stdio.h>

enum {
    TRIES = 20,
    PAUSE_MS = 50,
    TIMEOUT_MS = 3600000 /* a node reads the whole shard */
};

typedef struct {
    uint64_t term, seq;
    tc_hash hash;
} checksum;

static tc_status ask(tc_cluster *cluster, tc_node_id node, unsigned shard, tc_call **call)
{
    TC_TRY(tc_cluster_call(cluster, node, TC_INTERNAL_METHOD(Checksum), NULL, TIMEOUT_MS, call));
    return tc_call_send(*call, tc_bytes_at(&(uint8_t){(uint8_t)shard}, 1), true);
}

static tc_status receive(tc_call *call, checksum *sum)
{
    tc_cursor in;
    TC_TRY(tc_internal_receive(call, &in));
    sum->term = tc_cursor_varint(&in, INT64_MAX);
    sum->seq = tc_cursor_varint(&in, INT64_MAX);
    bool incomplete = tc_cursor_varint(&in, 1);
    TC_CURSOR_INTO(&in, sum->hash);
    TC_TRY(tc_internal_done(&in));
    return incomplete ? TC_FAIL(TC_ERR_CONFLICT, "a copy is being made afresh") : TC_OK;
}

static tc_status compare(const tc_members *members, const checksum *sums, size_t i)
{
    if (sums[i].term != sums[0].term || sums[i].seq != sums[0].seq) {
        return TC_FAIL(TC_ERR_CONFLICT, "its copies kept changing");
    }
    return TC_SAME(sums[i].hash, sums[0].hash)
               ? TC_OK
               : TC_FAIL(TC_ERR_VERIFY,
                         "the copies on " TC_NODE_FORMAT " and " TC_NODE_FORMAT " differ",
                         members->ids[0], members->ids[i]);
}

static tc_status compare_copies(tc_cluster *cluster, unsigned shard, const tc_members *members)
{
    tc_call *calls[TC_MAX_SHARD_MEMBERS] = {0};
    checksum sums[TC_MAX_SHARD_MEMBERS] = {0};
    tc_status status = TC_OK;
    for (size_t i = 0; i < members->count; i++) {
        TC_THEN(status, ask(cluster, members->ids[i], shard, &calls[i]));
    }
    for (size_t i = 0; i < members->count; i++) {
        TC_THEN(status, receive(calls[i], &sums[i]));
        TC_THEN(status, compare(members, sums, i));
        tc_call_free(calls[i]);
    }
    return status;
}

tc_status tc_operator_verify(const tc_operator_settings *settings, tc_cluster *cluster)
{
    (void)settings;
    tc_node_id primaries[TC_SHARDS];
    tc_cluster_map *cluster_map;
    TC_TRY(tc_cluster_primaries(cluster, primaries));
    TC_TRY(tc_cluster_copy_map(cluster, &cluster_map));
    size_t copies = 0, different = 0, unchecked = 0;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        const tc_members *members = &cluster_map->configs[shard].in_sync;
        tc_status status = compare_copies(cluster, shard, members);
        for (int tries = 1; tries < TRIES && status == TC_ERR_CONFLICT; tries++) {
            tc_clock_sleep_ms(PAUSE_MS);
            status = compare_copies(cluster, shard, members);
        }
        if (status != TC_OK) {
            printf("shard %u: %s\n", shard, tc_last_error());
        }
        copies += members->count;
        different += status == TC_ERR_VERIFY;
        unchecked += status != TC_OK && status != TC_ERR_VERIFY;
    }
    free(cluster_map);
    if (different + unchecked > 0) {
        return TC_FAIL(different > 0 ? TC_ERR_VERIFY : TC_ERR_UNAVAILABLE,
                       "%zu shards have unequal copies, and %zu could not be checked", different,
                       unchecked);
    }
    printf("All %d shards have equal copies, %zu in all.\n", TC_SHARDS, copies);
    return TC_OK;
}
