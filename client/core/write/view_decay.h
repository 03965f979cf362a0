/* view_decay: the last step of retention, past which nothing of a time is left. It does no I/O.
 *
 * It cuts at the start of a day, and builds the month or the week that this divides again from the
 * days that are left. It waits for the end of a longer bucket that cannot be built from days, or
 * that is shared: a reader would learn each day from two versions of it. */
#ifndef TC_CLIENT_CORE_WRITE_VIEW_DECAY_H
#define TC_CLIENT_CORE_WRITE_VIEW_DECAY_H

#include "client/core/write/draft.h"

/* Whether a stream has had data, and all of it is past the retention of views. */
bool tc_view_decay_is_dead(const tc_state *state, uint32_t resident, int64_t now_ns);

/* The draft is unchanged if there is nothing to delete. */
TC_MUST_CHECK tc_status tc_view_decay_build(int64_t now_ns, tc_draft *draft);

#endif
