/* collusion: what an insider can sign, and what a server that is in league with it can store. */
#ifndef TC_TESTS_SUPPORT_COLLUSION_H
#define TC_TESTS_SUPPORT_COLLUSION_H

#include "client/core/stream/state.h"
#include "tests/support/service.h"

/* Ends a manifest's content with a batch signature. Without keys, its signature is all zeros. */
void sign_manifest(const tc_keys *keys, tc_buf *manifest);

/* Gives a commit to the honest node, and returns its outcome. */
tc_status commit_checked(service *server, const tc_public_key *caller, tc_commit commit);

/* Stores a commit whoever signed it and whatever it says, as the next version of a stream that
 * exists. `as_relays` marks its leaf in the history. Only storage itself can refuse it. */
tc_status commit_unchecked(service *server, tc_commit commit, bool as_relays);

/* The history that the stream's next manifest has to name. */
tc_history stored_history(service *server, const tc_stream_id *stream);

#endif
