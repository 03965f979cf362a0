/* cluster_report: the state of every shard, as its primary reports it.
 *
 * A node's report has for each shard:
 *
 *   u8 status, blob message, u8 leading, u8 settled, varint seq, varint count of other members,
 *   and for each: u64 id, u8 in sync, u8 in touch, u8 copying, varint lag */
#ifndef TC_SERVER_CLUSTER_CLUSTER_REPORT_H
#define TC_SERVER_CLUSTER_CLUSTER_REPORT_H

#include "server/cluster/cluster.h"
#include "server/replication/replica.h"

typedef struct {
    tc_outcome writable;
    tc_replica_report report; /* zeroed if the primary did not answer */
} tc_shard_report;

typedef struct {
    tc_cluster_map *cluster_map;
    bool answered[TC_MAX_NODES]; /* as the node list's nodes */
    tc_shard_report shards[TC_SHARDS];
    tc_arena arena;
} tc_cluster_report;

/* For a node: appends one shard, with tc_last_error() if it is not writable. */
void tc_cluster_report_write(tc_status writable, const tc_replica_report *report, tc_buf *out);

/* Asks the primaries, or `everyone`. A node has a second to answer. */
TC_MUST_CHECK tc_status tc_cluster_report_collect(tc_cluster *cluster, bool everyone,
                                                  tc_cluster_report **cluster_report);
void tc_cluster_report_free(tc_cluster_report *cluster_report);

/* Whether the shard is on just the nodes that should have it, all in sync and sound. It needs
 * `everyone`. */
bool tc_cluster_report_is_settled(const tc_cluster_report *cluster_report, unsigned shard);

#endif
