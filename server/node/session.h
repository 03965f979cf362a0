/* session: answers one caller's reads from one snapshot. */
#ifndef TC_SERVER_NODE_SESSION_H
#define TC_SERVER_NODE_SESSION_H

#include "server/backend.h"
#include "storage/store.h"

TC_MUST_CHECK tc_status tc_node_open_session(tc_store *store, const tc_public_key *caller,
                                             tc_session **session);

#endif
