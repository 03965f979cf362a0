#include "client/sdk/session/spares.h"

#include "base/clock.h"

enum {
    MAX_IDLE_MS = 1000, /* half of what a server allows */
    MAX_AGE_MS = 60000  /* well within the life of its token */
};

static void drop_oldest(tc_spares *spares, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tc_call_free(spares->calls[i].call);
    }
    spares->count -= count;
    if (count > 0) {
        memmove(spares->calls, spares->calls + count, spares->count * sizeof *spares->calls);
    }
}

bool tc_spares_keep(tc_spares *spares, tc_call *call, int64_t started_ms)
{
    int64_t now_ms = tc_clock_monotonic_ms();
    if (spares->count == TC_MAX_SPARES || now_ms - started_ms > MAX_AGE_MS) {
        return false;
    }
    spares->calls[spares->count].call = call;
    spares->calls[spares->count].started_ms = started_ms;
    spares->calls[spares->count++].kept_ms = now_ms;
    return true;
}

bool tc_spares_take(tc_spares *spares, tc_call **call, int64_t *started_ms)
{
    int64_t now_ms = tc_clock_monotonic_ms();
    size_t stale = 0;
    while (stale < spares->count && now_ms - spares->calls[stale].kept_ms > MAX_IDLE_MS) {
        stale++;
    }
    drop_oldest(spares, stale);
    if (spares->count == 0) {
        return false;
    }
    *call = spares->calls[--spares->count].call;
    *started_ms = spares->calls[spares->count].started_ms;
    return true;
}

void tc_spares_clear(tc_spares *spares)
{
    drop_oldest(spares, spares->count);
}
