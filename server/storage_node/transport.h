/* transport: carries a node's messages to the others, without ever making the sender wait.
 *
 * Each link keeps only the newest probe, reply and command of each shard, which bounds its memory.
 * Heartbeats, batches and chunks travel apart, so that none waits for a larger kind. */
#ifndef TC_SERVER_STORAGE_NODE_TRANSPORT_H
#define TC_SERVER_STORAGE_NODE_TRANSPORT_H

#include "server/cluster/cluster.h"
#include "server/replication/replica_message.h"
#include "storage/store.h"

typedef struct tc_transport tc_transport;

TC_MUST_CHECK tc_status tc_transport_new(tc_cluster *cluster, tc_store *store,
                                         tc_transport **transport);
void tc_transport_free(tc_transport *transport);

void tc_transport_send(tc_transport *transport, unsigned shard, const tc_replica_message *message);

/* Whether the last attempt to reach a node failed. */
bool tc_transport_has_failed(tc_transport *transport, tc_node_id node);

#endif
