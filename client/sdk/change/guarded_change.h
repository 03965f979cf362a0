/* guarded_change: a change that goes on only while nobody else commits to its container. So
 * whatever its caller checked after reading that version was still true then. */
#ifndef TC_CLIENT_SDK_CHANGE_GUARDED_CHANGE_H
#define TC_CLIENT_SDK_CHANGE_GUARDED_CHANGE_H

#include "client/sdk/change/change.h"

/* Embed it with the callbacks and the version set. */
typedef struct tc_guarded_change {
    tc_change change;
    /* Only `build` is needed. Without `plan` it is one commit that reads nothing. */
    tc_status (*plan)(struct tc_guarded_change *guarded, const tc_state *state, tc_asks *asks,
                      bool *idle);
    tc_status (*build)(struct tc_guarded_change *guarded, tc_source *source, tc_draft *draft);
    void (*settle)(struct tc_guarded_change *guarded, bool stored);
    uint64_t *version; /* 0 for a container that has never existed. Its own commits move it on */
} tc_guarded_change;

/* TC_ERR_CONFLICT if the container is at another version. */
TC_MUST_CHECK tc_status tc_guarded_change_run(tc_guarded_change *guarded, tc_stream *container);

#endif
