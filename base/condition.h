/* condition: waiting for a condition variable, by the monotonic clock. */
#ifndef TC_BASE_CONDITION_H
#define TC_BASE_CONDITION_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Needs the lock. The deadline is by tc_clock_monotonic_ms. False once it has passed. */
static inline bool tc_condition_wait(pthread_cond_t *changed, pthread_mutex_t *lock,
                                     int64_t deadline_ms)
{
    struct timespec until = {deadline_ms / 1000, deadline_ms % 1000 * 1000000};
    return pthread_cond_clockwait(changed, lock, CLOCK_MONOTONIC, &until) == 0;
}

#endif
