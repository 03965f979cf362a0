/* relay_check: holds a relay to adding frames, in a stream of format 2.
 *
 * Clients check a relay's manifest themselves, but could only refuse a bad one. This keeps it from
 * being stored, and keeps a relay from replacing or deleting anything. */
#ifndef TC_SERVER_NODE_RELAY_CHECK_H
#define TC_SERVER_NODE_RELAY_CHECK_H

#include "storage/snapshot.h"

/* `body` is that of the commit's manifest. TC_ERR_DENIED unless it repeats the last writer's
 * manifest and continues the log, by exactly the empty windows that the commit puts. Takes out of
 * the commit any proof that would replace one of a stored window. */
TC_MUST_CHECK tc_status tc_relay_check(tc_snapshot *before, tc_bytes body, tc_commit *commit);

#endif
