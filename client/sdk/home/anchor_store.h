/* anchor_store: the newest verified version of each stream, shared by all processes that use one
 * home.
 *
 * It is two logs (entry_log.h), whose values end with u64 1 if the stream is the identity's own:
 *
 *   "seen2"  "timecrypt seen 2"  a whole anchor (client/core/stream/anchor.h)
 *   "seen"   "timecrypt seen 1"  its first four fields
 *
 * The second is all that release 0.1.0 knows, so that programs of that release can share the home.
 * For a stream of format 1 it is the one that counts. An upgraded stream stays there as another's,
 * at the version of its upgrade: such a program neither lists it nor accepts it rolled back.
 *
 * Version 0 forgets a stream. Losing the newest entries in a power cut only weakens the check for a
 * rollback, so the logs are synced only when they are closed, or when the definition store
 * (client/sdk/home/definition_store.h) has changed. Any other loss is a warning, and the store
 * goes on with what is left. */
#ifndef TC_CLIENT_SDK_HOME_ANCHOR_STORE_H
#define TC_CLIENT_SDK_HOME_ANCHOR_STORE_H

#include "client/core/stream/state.h"
#include "client/sdk/home/warnings.h"

typedef struct tc_anchor_store tc_anchor_store;

TC_MUST_CHECK tc_status tc_anchor_store_open(const char *home, tc_anchor_store **anchors);
void tc_anchor_store_close(tc_anchor_store *anchors);

const char *tc_anchor_store_home(const tc_anchor_store *anchors);

/* Those of the whole home. */
tc_warnings *tc_anchor_store_warnings(tc_anchor_store *anchors);

/* Takes in what other processes have stored. */
TC_MUST_CHECK tc_status tc_anchor_store_refresh(tc_anchor_store *anchors);

/* As of the last refresh. */
tc_anchor tc_anchor_store_get(tc_anchor_store *anchors, const tc_stream_id *stream);
TC_MUST_CHECK tc_status tc_anchor_store_own_streams(tc_anchor_store *anchors,
                                                    tc_stream_ids *streams);

/* Stores a state's anchor unless a newer one is there. TC_ERR_VERIFY if its version is known with
 * another hash, or its definition does not follow the one that is known. `known` is what was there.
 */
TC_MUST_CHECK tc_status tc_anchor_store_put(tc_anchor_store *anchors, bool own,
                                            const tc_state *state, tc_anchor *known);

/* Durably stores an anchor of another history, in one step, whatever was there. */
TC_MUST_CHECK tc_status tc_anchor_store_replace(tc_anchor_store *anchors,
                                                const tc_stream_id *stream, bool own,
                                                const tc_anchor *anchor);

/* Makes all that is stored durable. */
TC_MUST_CHECK tc_status tc_anchor_store_sync(tc_anchor_store *anchors);

/* Whether a log has lost entries, and nobody has accepted that; as of the last refresh. */
bool tc_anchor_store_has_loss(tc_anchor_store *anchors);
TC_MUST_CHECK tc_status tc_anchor_store_accept_loss(tc_anchor_store *anchors);

#endif
