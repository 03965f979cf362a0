/* protocol: the gRPC methods of a storage node, for other members of its cluster alone.
 *
 * Mutual TLS admits a caller. The authorization header names, in hex, the node that is meant and
 * then the identity that a frontend has authenticated, if any. Commit and Read carry the public
 * API's messages, and the others flat bytes:
 *
 *   List       u64 shards, first stream, varint limit, and from 2 on varint stream format
 *              -> u64 shards served, streams
 *   Replicate  a stream of messages, cut anywhere (wire.h); answers come by the peer's own call
 *   Report     nothing -> the node's copies (cluster_report.h)
 *   Checksum   u8 shard -> varint term, varint seq, u8 incomplete, hash
 *   Distrust   u8 shard -> nothing; the node takes its copy for damaged
 *   Owners     usage and purging (server/node/owners.h)
 *   Ping       nothing -> nothing
 *   Backup     the pieces of a snapshot of one shard (server/backup/transfer.h) */
#ifndef TC_SERVER_CLUSTER_PROTOCOL_H
#define TC_SERVER_CLUSTER_PROTOCOL_H

#include "proto/api/structs.h"
#include "proto/rpc/rpc.h"
#include "server/replication/shard_config.h"

#define TC_INTERNAL_METHOD(method) "/timecrypt.cluster.v1.Storage/" #method

enum {
    TC_INNER_HEADER_BYTES = 2 * (sizeof(tc_node_id) + sizeof(tc_public_key)) + 1
};

void tc_internal_header_write(tc_node_id node, const tc_public_key *caller,
                              char header[TC_INNER_HEADER_BYTES]);
TC_MUST_CHECK tc_status tc_internal_header_read(tc_bytes header, tc_node_id *node,
                                                tc_public_key *caller);

/* Waits for a message that must come. */
TC_MUST_CHECK tc_status tc_internal_receive(tc_call *call, tc_cursor *message);

/* Fails unless the whole message has been read. */
TC_MUST_CHECK tc_status tc_internal_done(const tc_cursor *message);

/* Sends a call's last message, and frees it. */
TC_MUST_CHECK tc_status tc_internal_send(tc_call *call, tc_buf *message);

#endif
