/* relayed: works out a stream's state from a writer's, and from the log of the windows that relays
 * have added since (crypto/public/relay_log.h).
 *
 * Each entry becomes a run of the base series, in the frames' generation and without the writers'
 * tag. The buckets of every view that it touches become pending. Nothing else can differ. */
#ifndef TC_CLIENT_CORE_STREAM_RELAYED_H
#define TC_CLIENT_CORE_STREAM_RELAYED_H

#include "client/core/stream/state.h"

/* The first window that a relay may add: none whose time has decayed, or has been deleted. */
int64_t tc_relayed_first_window(const tc_state *state);

/* Gives the marks and runs to a state that has its definition, its `written` state and its log. An
 * entry must lie in empty windows that a relay may add, and have no more columns than the stream.
 * One that does not is TC_ERR_VERIFY, unless a repair asks to `skip_unsound` ones. */
TC_MUST_CHECK tc_status tc_relayed_apply(tc_state *state, int64_t frontier, bool skip_unsound);

#endif
