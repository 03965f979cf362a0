/* Ending calls early, from another thread or from a signal handler.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_CANCELLING_H
#define TIMECRYPT_CANCELLING_H

#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Threads may share one. Once it is cancelled, the calls of every thread that is attached to it
 * fail where they would next wait for a server, or within 50 ms if they are waiting. They return
 * TC_ERR_UNAVAILABLE, with TC_CAUSE_CANCELLED. All is then as after a timeout: handles stay usable,
 * a writer keeps its points, and a change that was sent may or may not have been stored. */
typedef struct tc_canceller tc_canceller;

TC_API TC_MUST_CHECK tc_status tc_canceller_new(tc_canceller **canceller);

/* No other thread may still be attached to it. */
TC_API void tc_canceller_free(tc_canceller *canceller);

/* Attaches the calling thread, in place of any earlier attachment. NULL detaches it. */
TC_API void tc_canceller_attach(tc_canceller *canceller);

/* A signal handler may call this. It lasts until tc_canceller_reset. */
TC_API void tc_canceller_cancel(tc_canceller *canceller);
TC_API void tc_canceller_reset(tc_canceller *canceller);

#ifdef __cplusplus
}
#endif

#endif
