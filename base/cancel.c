#include "base/cancel.h"

#include "base/clock.h"
#include "base/vec.h"

#include <stdatomic.h>

struct tc_canceller {
    atomic_bool is_cancelled;
};

static _Thread_local tc_canceller *attached;

tc_status tc_canceller_new(tc_canceller **canceller)
{
    return TC_NEW(*canceller, 1);
}

void tc_canceller_free(tc_canceller *canceller)
{
    attached = attached == canceller ? NULL : attached;
    free(canceller);
}

void tc_canceller_attach(tc_canceller *canceller)
{
    attached = canceller;
}

void tc_canceller_cancel(tc_canceller *canceller)
{
    canceller->is_cancelled = true;
}

void tc_canceller_reset(tc_canceller *canceller)
{
    canceller->is_cancelled = false;
}

tc_canceller *tc_cancel_current(void)
{
    return attached;
}

bool tc_cancel_is_requested(void)
{
    return attached != NULL && attached->is_cancelled;
}

tc_status tc_cancel_check(void)
{
    return tc_cancel_is_requested()
               ? TC_FAIL_FOR(TC_CAUSE_CANCELLED, TC_ERR_UNAVAILABLE, "the caller cancelled it")
               : TC_OK;
}

tc_status tc_cancel_sleep_ms(int64_t duration_ms)
{
    for (int64_t left_ms = duration_ms; left_ms > 0 && !tc_cancel_is_requested();
         left_ms -= TC_CANCEL_CHECK_MS) {
        tc_clock_sleep_ms(TC_MIN(left_ms, (int64_t)TC_CANCEL_CHECK_MS));
    }
    return tc_cancel_check();
}
