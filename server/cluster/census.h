/* census: the state of every shard, as its primary reports it. A node's report has for each shard
 *
 *   u8 status, blob message, u8 leading, u8 settled, varint seq, varint count of other members,
 *   and for each: u64 id, u8 in sync, u8 in touch, u8 copying, varint lag */
#ifndef TC_SERVER_CLUSTER_CENSUS_H
#define TC_SERVER_CLUSTER_CENSUS_H

#include "server/cluster/cluster.h"
#include "server/replication/replica.h"

typedef struct {
    tc_outcome writable;
    tc_replica_report report; /* zeroed if the primary did not answer */
} tc_shard_census;

typedef struct {
    tc_atlas *atlas;
    bool answered[TC_MAX_NODES]; /* as the roster's nodes */
    tc_shard_census shards[TC_SHARDS];
    tc_arena arena;
} tc_census;

/* For a node: appends one shard, with tc_last_error() if it is not writable. */
void tc_census_write(tc_status writable, const tc_replica_report *report, tc_buf *out);

/* Asks the primaries, or `everyone`. A node has a second to answer. */
TC_MUST_CHECK tc_status tc_census_take(tc_cluster *cluster, bool everyone, tc_census **census);
void tc_census_free(tc_census *census);

/* Whether the shard is on just the nodes that should have it, all in sync. It needs `everyone`. */
bool tc_census_is_settled(const tc_census *census, unsigned shard);

#endif
