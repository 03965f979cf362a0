/* commit: decides which commits a node accepts, and stores them. */
#ifndef TC_SERVER_NODE_COMMIT_H
#define TC_SERVER_NODE_COMMIT_H

#include "base/arena.h"
#include "server/admission.h"
#include "storage/store.h"

/* As tc_backend's commit. `admission` gives the owners' limits. */
TC_MUST_CHECK tc_status tc_node_commit(tc_store *store, tc_admission *admission,
                                       const tc_public_key *caller, tc_commit *commits,
                                       size_t count, tc_arena *arena, tc_outcome *outcomes);

#endif
