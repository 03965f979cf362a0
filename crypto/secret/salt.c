#include "crypto/secret/salt.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_uint forks;

static void count_fork(void)
{
    forks++;
}

static void watch_forks(void)
{
    TC_ASSERT(pthread_atfork(NULL, NULL, count_fork) == 0);
}

/* A process id can come round again, and clone() skips fork handlers, so both are used. */
uint64_t tc_this_process(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    return (uint64_t)forks << 32 | (uint32_t)getpid();
}

bool tc_salt_allows(const tc_salt *salt, int64_t window)
{
    return window >= salt->next_window && salt->process == tc_this_process();
}

tc_block tc_salt_take(tc_salt *salt, int64_t window)
{
    TC_ASSERT(window < INT64_MAX);
    if (!tc_salt_allows(salt, window)) {
        tc_random(&salt->value, sizeof salt->value);
        salt->process = tc_this_process();
    }
    salt->next_window = window + 1;
    return salt->value;
}
