/* fence: shows that a timed writer has left alone all that lies before its time.
 *
 * A manifest has a fence for each time at which a timed writer's grant in force starts, in rising
 * order. Only the owner, or a writer whose grant starts earlier, may sign one. Others repeat it.
 *
 *   fence      blob of the statement, varint version that it was signed for, signer's id, signature
 *              over hash("timecrypt v1 fence", definition hash | u64 time | u64 version |
 * statement) statement  svarint the first window that a relay may add, varint count and hash of the
 * column names, blob of the deleted columns' masks, hash of the earlier data, and for each view
 * with a bucket that the time cuts, 16 bytes of the hash of that bucket's run
 *
 * The earlier data is the marks of decay, a tail before the time, and each series' runs up to it. A
 * timed writer may add columns, close more windows to relays, and make a cut bucket pending
 * unless decay has reached it. */
#ifndef TC_CLIENT_CORE_STREAM_FENCE_H
#define TC_CLIENT_CORE_STREAM_FENCE_H

#include "client/core/stream/state.h"

/* TC_ERR_LIMIT if its timed writers start at more than TC_MAX_FENCES times. */
TC_MUST_CHECK tc_status tc_fences_check_count(const tc_stream_config *config);

/* Gives a forked state, whose runs and columns are final, its fences. `base` may be NULL.
 * TC_ERR_DENIED if a timed writer has changed earlier data. */
TC_MUST_CHECK tc_status tc_fences_make(const tc_keys *keys, const tc_state *base, tc_state *next);

/* Takes them from the end of a manifest's body, and checks those that its signer could not sign. */
TC_MUST_CHECK tc_status tc_fences_read(tc_cursor *in, tc_state *state);

/* The least version that each can have in a later writer's manifest. One that relayed frames have
 * outdated must be newer than the state. */
void tc_fences_least_versions(const tc_state *state, uint64_t versions[TC_MAX_FENCES]);

/* TC_ERR_VERIFY if one is older than a client has seen. */
TC_MUST_CHECK tc_status tc_fences_check_anchor(const tc_state *state, const tc_anchor *anchor);

#endif
