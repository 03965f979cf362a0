#include "server/daemon/descriptors.h"

#include <errno.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/metrics.h"
#include "server/observe/log.h"

enum {
    /* A quarter is kept for files and for calls to others, up to this many. */
    MAX_KEPT = 1024,
    PAUSE_MS = 10,
    LOG_INTERVAL_MS = 60000
};

static int first_kept = INT_MAX;
static tc_counter refusals;

void tc_descriptors_prepare(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        rlim_t count =
            setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0
                ? limit.rlim_max
                : limit.rlim_cur;
        count = TC_MIN(count, (rlim_t)INT_MAX);
        first_kept = (int)(count - TC_MIN(count / 4, (rlim_t)MAX_KEPT));
    }
}

static void note_refusal(void)
{
    static _Atomic int64_t next_log_ms;
    int64_t now_ms = tc_clock_monotonic_ms(), due_ms = next_log_ms;
    tc_counter_add(&refusals, 1);
    if (now_ms >= due_ms &&
        atomic_compare_exchange_strong(&next_log_ms, &due_ms, now_ms + LOG_INTERVAL_MS)) {
        TC_LOG(TC_LOG_WARN, "refusing connections, for want of file descriptors");
    }
}

/* A new descriptor is the lowest that is free, so its number tells how many are in use. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the header's are reserved */
__attribute__((visibility("default"))) int accept4(int listener, __SOCKADDR_ARG address,
                                                   socklen_t *restrict len, int flags)
{
    int fd = (int)syscall(SYS_accept4, listener, address.__sockaddr__, len, flags);
    if (fd >= 0 ? fd < first_kept
                : errno == EAGAIN || errno == EINTR || errno == EINVAL || errno == EBADF) {
        return fd;
    }
    if (fd >= 0) {
        close(fd);
        note_refusal();
    } else if (errno != ECONNABORTED) {
        note_refusal();
        tc_clock_sleep_ms(PAUSE_MS);
        errno = EAGAIN; /* the connection waits until the next one wakes the listener */
        return -1;
    }
    errno = EINTR; /* after which callers accept again */
    return -1;
}

void tc_descriptors_collect(tc_buf *metrics)
{
    tc_metrics_single(metrics, "timecrypt_connections_refused_total", "counter",
                      "Connections refused for want of file descriptors.",
                      tc_counter_value(&refusals));
}
