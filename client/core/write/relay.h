/* relay: plans the commits that store one stream's frames (client/core/stream/frame.h). It does no
 * I/O.
 *
 * A window's frame becomes that window's record as it is, which takes no key to the data. A window
 * that already has one needs a writer, who adds the frame's points and replaces none. */
#ifndef TC_CLIENT_CORE_WRITE_RELAY_H
#define TC_CLIENT_CORE_WRITE_RELAY_H

#include "client/core/read/fetch.h"
#include "client/core/stream/frame.h"
#include "client/core/write/draft.h"
#include "timecrypt/devices.h"

typedef struct {
    tc_frame frame;
    bool decided;
    tc_frame_fate fate;
    const char *why; /* a constant; NULL for a frame that is stored */
} tc_arrival;

typedef struct {
    tc_arrival *arrival;
    enum {
        TC_RELAY_TELL,
        TC_RELAY_PUT,
        TC_RELAY_MERGE,
        TC_RELAY_PROVE
    } action;
} tc_relay_step;

/* Zeroed apart from the first three, it is ready. */
typedef struct {
    TC_VEC(tc_arrival *) arrivals;
    bool takes_old_keys;
    int64_t now_ns;

    tc_selection selection;
    TC_VEC(tc_relay_step) steps;
} tc_relaying;

/* Plans the next commit. There is nothing to do if that has no steps. */
TC_MUST_CHECK tc_status tc_relaying_plan(tc_relaying *relaying, const tc_state *state,
                                         tc_asks *asks);
TC_MUST_CHECK tc_status tc_relaying_build(tc_relaying *relaying, tc_source *source,
                                          tc_draft *draft);

/* What was built is durable, so its frames are decided. */
void tc_relaying_settle(tc_relaying *relaying);
void tc_relaying_free(tc_relaying *relaying);

#endif
