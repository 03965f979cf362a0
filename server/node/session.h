/* session: answers one caller's reads from one snapshot of each shard. */
#ifndef TC_SERVER_NODE_SESSION_H
#define TC_SERVER_NODE_SESSION_H

#include "server/node/node.h"

/* The `open_session` of a tc_node's backend. */
TC_MUST_CHECK tc_status tc_node_open_session(tc_backend *backend, const tc_public_key *caller,
                                             tc_session **session);

#endif
