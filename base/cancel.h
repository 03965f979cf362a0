/* cancel: what code that waits needs to know of its thread's tc_canceller. */
#ifndef TC_BASE_CANCEL_H
#define TC_BASE_CANCEL_H

#include "base/include/timecrypt/cancelling.h"
#include "base/status.h"

enum {
    /* A thread that has a canceller waits no longer than this before it checks again. */
    TC_CANCEL_CHECK_MS = 50
};

/* The calling thread's; NULL if it has none. */
tc_canceller *tc_cancel_current(void);

bool tc_cancel_is_requested(void);

/* Fails if it is. */
TC_MUST_CHECK tc_status tc_cancel_check(void);

/* Sleeps, but fails as soon as it is. */
TC_MUST_CHECK tc_status tc_cancel_sleep_ms(int64_t duration_ms);

#endif
