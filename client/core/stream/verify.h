/* verify: turns what a server sent of a stream into a state, or refuses it.
 *
 * An answer is *refused* unless:
 *
 *   1. the stream's owner signed the definition, and the manifest names it and its own history.
 *      In format 2 a member who may commit signed the manifest;
 *   2. both continue the anchor (anchor.h).
 *
 * Only a server that lies, or the owner, can cause that. An insider can also commit a manifest that
 * is *unsound*. It gives a broken state, so that the stream can be named, and its owner can still
 * revoke, delete or repair. A manifest is sound if a member who may commit signed it, and:
 *
 *   3. a writer's body is well formed, and has the names that the owner pinned (manifest.h);
 *   4. a relay's, in format 2, repeats a sound manifest of a writer under the same definition. That
 *      one's history is a prefix of this one's, and all versions between are relays'. It is no
 *      older than the anchor's. If the anchor is one of those, the log continues the anchor's.
 *      Every entry is allowed (relayed.h);
 *   5. a relay's, in format 1, keeps the anchor's column names. Nothing shows what else the last
 *      writer signed, so there a relay can drop any data. */
#ifndef TC_CLIENT_CORE_STREAM_VERIFY_H
#define TC_CLIENT_CORE_STREAM_VERIFY_H

#include "client/core/stream/state.h"

/* What a server sent of a stream, and what the client knew before it asked. */
typedef struct {
    const tc_stream_id *stream;
    const tc_head *head;
    const tc_pages *pages;
    const tc_state *cached; /* sound, or NULL */
    const tc_anchor *anchor;
    const char *pages_fault; /* what was wrong with the pages; NULL for nothing */
    /* For a repair, which has nothing cached: look for the last sound state of a broken stream. */
    bool finds_sound;
    const tc_head *earlier;
    size_t earlier_count;
} tc_verify_input;

/* TC_ERR_VERIFY for an answer that is refused; TC_ERR_NOT_FOUND if the definition grants the caller
 * nothing. */
TC_MUST_CHECK tc_status tc_state_verify(const tc_keys *caller, const tc_verify_input *evidence,
                                        tc_state **state);

#endif
