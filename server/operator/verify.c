/* verify: compares checksums of each shard's copies, and has the wrong ones replaced. Only copies
 * at one position can be compared, so a shard that is being written may take several tries. */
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

typedef struct {
    tc_cluster *cluster;
    const tc_cluster_map *cluster_map;
    unsigned shard;
    const tc_members *members;
    checksum sums[TC_MAX_SHARD_MEMBERS];
    bool is_unreadable[TC_MAX_SHARD_MEMBERS];
} comparison;

static tc_status collect_sums(comparison *c)
{
    tc_call *calls[TC_MAX_SHARD_MEMBERS] = {0};
    const checksum *first = NULL;
    tc_status status = TC_OK;
    for (size_t i = 0; i < c->members->count; i++) {
        TC_THEN(status, ask(c->cluster, c->members->ids[i], c->shard, &calls[i]));
    }
    for (size_t i = 0; i < c->members->count; i++) {
        tc_status received = status == TC_OK ? receive(calls[i], &c->sums[i]) : status;
        tc_call_free(calls[i]);
        c->is_unreadable[i] = received == TC_ERR_IO;
        status = c->is_unreadable[i] ? TC_OK : received;
        if (received == TC_OK) {
            first = first != NULL ? first : &c->sums[i];
            status = first->term == c->sums[i].term && first->seq == c->sums[i].seq
                         ? TC_OK
                         : TC_FAIL(TC_ERR_CONFLICT, "its copies kept changing");
        }
    }
    return status;
}

static size_t count_equal(const comparison *c, size_t at)
{
    size_t count = 0;
    for (size_t i = 0; i < c->members->count; i++) {
        count += !c->is_unreadable[i] && TC_SAME(c->sums[i].hash, c->sums[at].hash);
    }
    return count;
}

static tc_status distrust(const comparison *c, tc_node_id node)
{
    tc_call *call;
    tc_cursor in;
    tc_status status =
        tc_cluster_call(c->cluster, node, TC_INTERNAL_METHOD(Distrust), NULL, TIMEOUT_MS, &call);
    TC_THEN(status, tc_call_send(call, tc_bytes_at(&(uint8_t){(uint8_t)c->shard}, 1), true));
    TC_THEN(status, tc_internal_receive(call, &in));
    tc_call_free(call);
    return status;
}

static void print_copy(const comparison *c, size_t at, const char *finding)
{
    const tc_node_entry *node = tc_node_list_find(&c->cluster_map->node_list, c->members->ids[at]);
    printf("shard %u: the copy on " TC_NODE_FORMAT " at %s %s\n", c->shard, c->members->ids[at],
           node != NULL ? node->address : "no address", finding);
}

/* Names each copy that is wrong, and has it replaced. A node that cannot read its own knows
 * already. */
static bool judge(const comparison *c)
{
    size_t most_equal = 0, readable = 0;
    for (size_t i = 0; i < c->members->count; i++) {
        readable += !c->is_unreadable[i];
        most_equal = c->is_unreadable[i] ? most_equal : TC_MAX(most_equal, count_equal(c, i));
    }
    for (size_t i = 0; i < c->members->count; i++) {
        if (c->is_unreadable[i]) {
            print_copy(c, i,
                       readable > 0 ? "is damaged, and will be copied afresh"
                                    : "is damaged, and no copy is sound");
        } else if (2 * most_equal <= readable) {
            print_copy(c, i, "differs from another, and no majority tells which is right");
        } else if (count_equal(c, i) < most_equal) {
            print_copy(c, i,
                       distrust(c, c->members->ids[i]) == TC_OK
                           ? "differs from the others, and will be copied afresh"
                           : "differs from the others; start that node with an empty directory");
        }
    }
    return most_equal == c->members->count;
}

static tc_status verify_shard(comparison *c)
{
    tc_status status = collect_sums(c);
    for (int tries = 1; tries < TRIES && status == TC_ERR_CONFLICT; tries++) {
        tc_clock_sleep_ms(PAUSE_MS);
        status = collect_sums(c);
    }
    if (status != TC_OK) {
        printf("shard %u: %s\n", c->shard, tc_last_error());
        return TC_ERR_UNAVAILABLE;
    }
    return judge(c) ? TC_OK : TC_ERR_VERIFY;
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
        tc_status status =
            verify_shard(&(comparison){cluster, cluster_map, shard, .members = members});
        copies += members->count;
        different += status == TC_ERR_VERIFY;
        unchecked += status != TC_OK && status != TC_ERR_VERIFY;
    }
    size_t damaged = 0;
    TC_EACH_NODE (node, &cluster_map->node_list) {
        if (cluster_map->health[node - cluster_map->node_list.nodes].is_damaged) {
            printf("node " TC_NODE_FORMAT
                   " at %s has found damage, and waits to be copied afresh\n",
                   node->id, node->address);
            damaged++;
        }
    }
    free(cluster_map);
    if (different + unchecked + damaged > 0) {
        return TC_FAIL(different + damaged > 0 ? TC_ERR_VERIFY : TC_ERR_UNAVAILABLE,
                       "%zu shards have unequal or damaged copies, and %zu could not be checked; "
                       "timecryptd status shows when any repair has ended",
                       different, unchecked);
    }
    printf("All %d shards have equal copies, %zu in all.\n", TC_SHARDS, copies);
    return TC_OK;
}
