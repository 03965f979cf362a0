/* amend: the owner's one way to change a definition. It edits the newest stream config, commits
 * that with fresh keys for every member, and then fills any new view. */
#ifndef TC_CLIENT_SDK_OWNER_AMEND_H
#define TC_CLIENT_SDK_OWNER_AMEND_H

#include "client/core/write/view.h"
#include "client/sdk/session/stream.h"

/* Edits a copy of the state's stream config, and sets `changed` if it did. It may run several
 * times. What the stream config comes to borrow can go in the arena. */
typedef tc_status tc_amendment(void *context, const tc_state *state, tc_arena *arena,
                               tc_stream_config *config, bool *changed);

TC_MUST_CHECK tc_status tc_stream_amend(tc_stream *stream, tc_amendment *amend, void *context);

/* The same in a single commit, for a change that must work whatever others have done to the stream.
 * It reads no data and adds no view. If the handle has found the stream broken, it returns to
 * its last sound state, if it has one. */
TC_MUST_CHECK tc_status tc_stream_force_amend(tc_stream *stream, tc_amendment *amend,
                                              void *context);

/* Adds a key generation with a fresh nonce. The stream config borrows from the arena. */
TC_MUST_CHECK tc_status tc_amend_add_generation(tc_arena *arena, tc_stream_config *config);

/* A view's list of these columns, in the arena; empty for no names. */
TC_MUST_CHECK tc_status tc_amend_list_columns(const tc_state *state, const char *const *names,
                                              size_t count, tc_arena *arena, tc_bytes *masks);

#endif
