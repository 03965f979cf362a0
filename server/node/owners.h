/* owners: what an operator can ask of the owners of one shard's streams.
 *
 *   request  u8 shard, and to purge an owner its public key
 *   reply    for each owner, or for the one that has been purged: public key, varint streams,
 *            varint bytes
 *
 * A purge takes some of the streams each time. It has ended when the reply is empty. */
#ifndef TC_SERVER_NODE_OWNERS_H
#define TC_SERVER_NODE_OWNERS_H

#include "server/node/node.h"

/* TC_ERR_UNAVAILABLE unless the node is the shard's primary, or alone. */
TC_MUST_CHECK tc_status tc_owners_answer(tc_node *node, tc_bytes request, tc_buf *reply);

/* Adds a reply to the owners' totals. */
TC_MUST_CHECK tc_status tc_owners_read_reply(tc_bytes reply, tc_usage_tracker *totals);

#endif
