/* commit: decides which commits a node accepts, and stores them. */
#ifndef TC_SERVER_NODE_COMMIT_H
#define TC_SERVER_NODE_COMMIT_H

#include "server/node/node.h"

/* The `commit` of a tc_node's backend. */
TC_MUST_CHECK tc_status tc_node_commit(tc_backend *backend, const tc_public_key *caller,
                                       tc_commit *commits, size_t count, tc_arena *arena,
                                       tc_outcome *outcomes);

#endif
