#include "client/sdk/session/idle_calls.h"

#include "base/clock.h"

enum {
    MAX_IDLE_MS = 1000, /* half of what a server allows */
    MAX_AGE_MS = 60000  /* well within the life of its token */
};

static void drop_oldest(tc_idle_calls *idle_calls, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tc_call_free(idle_calls->calls[i].call);
    }
    idle_calls->count -= count;
    if (count > 0) {
        memmove(idle_calls->calls, idle_calls->calls + count,
                idle_calls->count * sizeof *idle_calls->calls);
    }
}

bool tc_idle_calls_keep(tc_idle_calls *idle_calls, tc_call *call, int64_t started_ms)
{
    int64_t now_ms = tc_clock_monotonic_ms();
    if (idle_calls->count == TC_MAX_IDLE_CALLS || now_ms - started_ms > MAX_AGE_MS) {
        return false;
    }
    idle_calls->calls[idle_calls->count].call = call;
    idle_calls->calls[idle_calls->count].started_ms = started_ms;
    idle_calls->calls[idle_calls->count++].kept_ms = now_ms;
    return true;
}

bool tc_idle_calls_take(tc_idle_calls *idle_calls, tc_call **call, int64_t *started_ms)
{
    int64_t now_ms = tc_clock_monotonic_ms();
    size_t stale = 0;
    while (stale < idle_calls->count && now_ms - idle_calls->calls[stale].kept_ms > MAX_IDLE_MS) {
        stale++;
    }
    drop_oldest(idle_calls, stale);
    if (idle_calls->count == 0) {
        return false;
    }
    *call = idle_calls->calls[--idle_calls->count].call;
    *started_ms = idle_calls->calls[idle_calls->count].started_ms;
    return true;
}

void tc_idle_calls_clear(tc_idle_calls *idle_calls)
{
    drop_oldest(idle_calls, idle_calls->count);
}
