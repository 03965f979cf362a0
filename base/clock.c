#include "base/clock.h"

#include <time.h>

static int64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * TC_NS_PER_S + now.tv_nsec;
}

int64_t tc_clock_now_ns(void)
{
    return read_ns(CLOCK_REALTIME);
}

int64_t tc_clock_monotonic_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

int64_t tc_clock_monotonic_ms(void)
{
    return tc_clock_monotonic_ns() / TC_NS_PER_MS;
}

void tc_clock_sleep_ms(int64_t duration_ms)
{
    struct timespec pause = {duration_ms / 1000, duration_ms % 1000 * TC_NS_PER_MS};
    nanosleep(&pause, NULL);
}
