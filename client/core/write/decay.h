/* decay: applies a retention policy: deletes old chunks, then old windows, and keeps the views.
 * It stops short of whatever a pending bucket still needs. It does no I/O. */
#ifndef TC_CLIENT_CORE_WRITE_DECAY_H
#define TC_CLIENT_CORE_WRITE_DECAY_H

#include "client/core/write/draft.h"

/* The time before which points are due to go; TC_TIME_MIN for never. */
int64_t tc_decay_points_due(const tc_state *state, int64_t now_ns);

/* The draft is unchanged if there is nothing to delete. */
TC_MUST_CHECK tc_status tc_decay_build(int64_t now_ns, tc_draft *draft);

/* TC_ERR_INVALID for a change at a time that decay has closed, and TC_ERR_DENIED for one before a
 * timed writer's. */
TC_MUST_CHECK tc_status tc_decay_check_writable(const tc_state *state, int64_t time_ns);

/* The time before which what is kept for so long is due to go; TC_TIME_MIN for never. */
int64_t tc_decay_due(tc_period keep, int64_t now_ns);

#endif
