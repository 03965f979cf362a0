/* collusion: what an insider can sign, and what a server that is in league with it can store. */
#ifndef TC_TESTS_SUPPORT_COLLUSION_H
#define TC_TESTS_SUPPORT_COLLUSION_H

#include "client/core/write/draft.h"
#include "tests/support/service.h"

/* Ends a manifest's content with a batch signature. Without keys, its signature is all zeros. */
void sign_manifest(const tc_keys *keys, tc_buf *manifest);

/* Gives a commit to the honest node, and returns its outcome. */
tc_status commit_checked(service *server, const tc_public_key *caller, tc_commit commit);

/* Stores a commit whoever signed it and whatever it says, as the next version of a stream that
 * exists. `as_relays` marks its leaf in the history. Only storage itself can refuse it. */
tc_status commit_unchecked(service *server, tc_commit commit, bool as_relays);

typedef struct {
    uint64_t version;
    tc_history_place place;
    tc_session_id session;
    tc_history before, after; /* its session, and so what the next session has to name */
} stored_place;

stored_place stored_head(service *server, const tc_stream_id *stream);

/* Has a draft start a session on top of whatever the server holds. */
void rebase_draft(service *server, tc_draft *draft);

/* The history that a genuine manifest names, given the state before it, which may be NULL. */
tc_history history_before(const tc_state *last, tc_bytes manifest);

#endif
