/* upkeep: what an owner's client sees to before each commit, so that nothing is written under keys
 * that a removed member, a thief or an expired reader has: that it has lately read its readers' key
 * logs, and that the definition has followed them (client/core/write/rekey.h). */
#ifndef TC_CLIENT_SDK_CHANGE_UPKEEP_H
#define TC_CLIENT_SDK_CHANGE_UPKEEP_H

#include "client/core/write/draft.h"
#include "client/sdk/session/stream.h"

typedef struct {
    tc_client *client;
    int64_t since_ms; /* a key log that was asked for since then is fresh */
    tc_stream_ids wanted;
} tc_upkeep;

/* Starts it, and again after each commit. */
void tc_upkeep_restart(tc_upkeep *upkeep, tc_client *client);
void tc_upkeep_free(tc_upkeep *upkeep);

/* Notes which logs a commit on this state is likely to need; and fetches those that are noted. */
TC_MUST_CHECK tc_status tc_upkeep_foresee(tc_upkeep *upkeep, const tc_state *state);
TC_MUST_CHECK tc_status tc_upkeep_fetch(tc_upkeep *upkeep);

typedef enum {
    TC_UPKEEP_NONE,
    TC_UPKEEP_FETCH, /* drop the draft, fetch, and build it again */
    TC_UPKEEP_REKEY  /* drop it, and first commit the one of tc_upkeep_rekey */
} tc_upkeep_need;

/* Fails while the identity's own rotation is unfinished: a thief's grants and rules may still be
 * there, and would pass into what the new key signs. */
TC_MUST_CHECK tc_status tc_upkeep_judge(tc_upkeep *upkeep, const tc_stream *container,
                                        const tc_draft *draft, tc_upkeep_need *need);
TC_MUST_CHECK tc_status tc_upkeep_rekey(tc_draft *draft);

/* Warns of what a commit that was stored means for other programs and for devices. */
void tc_upkeep_warn(tc_client *client, const tc_state *before, const tc_state *after,
                    bool is_rekey);

#endif
