#include "client/gateway/core/acceptor.h"

#include "base/clock.h"
#include "base/condition.h"
#include "client/gateway/core/log.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SWEEP_MS = 1000, /* so a deadline is kept to within this */
    RETRY_MS = 20,   /* while a newcomer waits for a place or a descriptor */
    ENTRY_MS = 1000, /* the handler's library may drop a connection without a word */
    LOG_EVERY_MS = 60000
};

struct tc_acceptor {
    int listening_fd, stop_fd;
    tc_acceptor_handler *handler;
    void *context;
    pthread_t thread;
    bool is_running;
    int64_t silent_until_ms;
    tc_counter failures;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    tc_connections connections;
    uint64_t entries;
};

tc_status tc_acceptor_new(size_t max, tc_acceptor **acceptor)
{
    /* The spool and the calls to the server need descriptors too. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur / 2 < max) {
        max = limit.rlim_cur / 2;
        TC_GATEWAY_LOG("the limit on open files leaves room for only %zu connections", max);
    }
    TC_TRY(TC_NEW(*acceptor, 1));
    **acceptor = (tc_acceptor){.stop_fd = eventfd(0, EFD_CLOEXEC),
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .changed = PTHREAD_COND_INITIALIZER,
                               .connections.max = max};
    return (*acceptor)->stop_fd >= 0 ? TC_OK : TC_FAIL(TC_ERR_IO, "cannot start serving HTTP: %m");
}

tc_connection *tc_acceptor_enter(tc_acceptor *acceptor, int fd)
{
    tc_connection *connection;
    pthread_mutex_lock(&acceptor->lock);
    tc_status status =
        tc_connections_add(&acceptor->connections, fd, tc_clock_monotonic_ms(), &connection);
    acceptor->entries++;
    pthread_mutex_unlock(&acceptor->lock);
    pthread_cond_signal(&acceptor->changed);
    return status == TC_OK ? connection : NULL;
}

void tc_acceptor_leave(tc_acceptor *acceptor, tc_connection *connection)
{
    pthread_mutex_lock(&acceptor->lock);
    tc_connections_remove(&acceptor->connections, connection);
    pthread_mutex_unlock(&acceptor->lock);
    pthread_cond_signal(&acceptor->changed);
}

/* Needs the lock. The newcomer stays in the kernel's queue. */
static void free_a_descriptor(tc_acceptor *acceptor, int64_t now_ms)
{
    tc_counter_add(&acceptor->failures, 1);
    if (now_ms >= acceptor->silent_until_ms) {
        TC_GATEWAY_LOG("connections have to wait: %m");
        acceptor->silent_until_ms = now_ms + LOG_EVERY_MS;
    }
    tc_connections_displace(&acceptor->connections, now_ms);
}

/* Needs the lock, and lets go of it meanwhile. False if the newcomer has to wait. */
static bool accept_one(tc_acceptor *acceptor, int64_t now_ms)
{
    if (!tc_connections_make_room(&acceptor->connections, now_ms)) {
        return false;
    }
    struct sockaddr_storage peer;
    socklen_t len = sizeof peer;
    int fd = accept4(acceptor->listening_fd, (struct sockaddr *)&peer, &len,
                     SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM)) {
        free_a_descriptor(acceptor, now_ms);
    }
    if (fd < 0) {
        return false;
    }
    uint64_t entries = acceptor->entries;
    pthread_mutex_unlock(&acceptor->lock);
    bool enters = acceptor->handler(acceptor->context, fd, (struct sockaddr *)&peer, len);
    pthread_mutex_lock(&acceptor->lock);
    /* It has to be counted before the next one is taken. */
    while (enters && acceptor->entries == entries &&
           tc_condition_wait(&acceptor->changed, &acceptor->lock, now_ms + ENTRY_MS)) {
    }
    return true;
}

static void *run(void *context)
{
    tc_acceptor *acceptor = context;
    for (int64_t swept_ms = 0;;) {
        struct pollfd waits[] = {{acceptor->stop_fd, .events = POLLIN},
                                 {acceptor->listening_fd, .events = POLLIN}};
        if (poll(waits, TC_COUNT(waits), SWEEP_MS) < 0) {
            tc_clock_sleep_ms(RETRY_MS);
        }
        if (waits[0].revents != 0) {
            return NULL;
        }
        int64_t now_ms = tc_clock_monotonic_ms();
        pthread_mutex_lock(&acceptor->lock);
        if (now_ms - swept_ms >= SWEEP_MS) {
            tc_connections_expire(&acceptor->connections, now_ms);
            swept_ms = now_ms;
        }
        if (waits[1].revents != 0 && !accept_one(acceptor, now_ms)) {
            tc_condition_wait(&acceptor->changed, &acceptor->lock, now_ms + RETRY_MS);
        }
        pthread_mutex_unlock(&acceptor->lock);
    }
}

tc_status tc_acceptor_start(tc_acceptor *acceptor, int listening_fd, tc_acceptor_handler *handler,
                            void *context)
{
    acceptor->listening_fd = listening_fd;
    acceptor->handler = handler;
    acceptor->context = context;
    acceptor->is_running = pthread_create(&acceptor->thread, NULL, run, acceptor) == 0;
    return acceptor->is_running ? TC_OK : TC_FAIL(TC_ERR_MEMORY, "cannot start a thread");
}

void tc_acceptor_stop(tc_acceptor *acceptor)
{
    if (acceptor != NULL && acceptor->is_running) {
        eventfd_write(acceptor->stop_fd, 1);
        pthread_join(acceptor->thread, NULL);
        acceptor->is_running = false;
    }
}

void tc_acceptor_free(tc_acceptor *acceptor)
{
    if (acceptor != NULL) {
        if (acceptor->stop_fd >= 0) {
            close(acceptor->stop_fd);
        }
        TC_VEC_FREE(&acceptor->connections.all);
        free(acceptor);
    }
}

void tc_acceptor_collect(tc_acceptor *acceptor, tc_buf *out)
{
    static const char closed[] = "timecrypt_gateway_connections_closed_total";
    const tc_connections *connections = &acceptor->connections;
    pthread_mutex_lock(&acceptor->lock);
    size_t open = connections->all.count - connections->closing;
    pthread_mutex_unlock(&acceptor->lock);
    tc_metrics_single(out, "timecrypt_gateway_connections", "gauge", "Open connections.",
                      (double)open);
    tc_metrics_describe(out, closed, "counter",
                        "Connections that were too slow, or gave way to a newcomer.");
    tc_metrics_sample(out, closed, "reason=\"slow\"", tc_counter_value(&connections->timed_out));
    tc_metrics_sample(out, closed, "reason=\"displaced\"",
                      tc_counter_value(&connections->displaced));
    tc_metrics_single(out, "timecrypt_gateway_accept_failures_total", "counter",
                      "Times that a connection had to wait for a descriptor or for memory.",
                      tc_counter_value(&acceptor->failures));
}
