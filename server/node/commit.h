/* commit: decides which commits a node accepts, and stores them.
 *
 * Clients do not rely on these checks for secrecy or integrity. They keep one caller from spoiling
 * another's stream on an honest server. Invariants:
 *
 *   1. A commit is stored only on the version that it names, so a stream has one history.
 *   2. The owner signed its definition, and its caller may commit under that definition.
 *   3. A commit that arrives again succeeds, and stores nothing more.
 *   4. Success is reported only after the commit is durable: in a cluster, on every copy in sync.
 */
#ifndef TC_SERVER_NODE_COMMIT_H
#define TC_SERVER_NODE_COMMIT_H

#include "server/node/node.h"

/* The `commit` of a tc_node's backend. */
TC_MUST_CHECK tc_status tc_node_commit(tc_backend *backend, const tc_public_key *caller,
                                       tc_commit *commits, size_t count, tc_arena *arena,
                                       tc_outcome *outcomes);

#endif
