#include "base/parallel.h"

#include "base/cancel.h"
#include "base/environment.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

/* One connection cannot keep more than this busy. */
enum {
    MAX_WIDTH = 8
};

typedef struct {
    size_t count;
    tc_parallel_task *task;
    void *context;
    tc_canceller *canceller;
    atomic_size_t next;

    pthread_mutex_t lock;
    size_t failed; /* the lowest number of a task that has; else `count` */
    tc_status failure;
    tc_cause cause;
    char message[TC_ERROR_BYTES];
} run;

static atomic_size_t running_helpers;

static size_t usable_cores(void)
{
    static atomic_size_t known;
    if (known == 0) {
        cpu_set_t set;
        size_t cores = sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set) : 1;
        const char *setting = tc_environment("TIMECRYPT_THREADS");
        size_t wanted = setting != NULL ? strtoul(setting, NULL, 10) : 0;
        known = wanted > 0 ? TC_MIN(wanted, cores) : cores;
    }
    return known;
}

size_t tc_parallel_width(void)
{
    size_t cores = usable_cores();
    return TC_MIN(cores, (size_t)MAX_WIDTH);
}

static void note_failure(run *r, size_t number, tc_status status)
{
    r->next = r->count;
    pthread_mutex_lock(&r->lock);
    if (number < r->failed) {
        r->failed = number;
        r->failure = status;
        r->cause = tc_last_cause();
        snprintf(r->message, sizeof r->message, "%s", tc_last_error());
    }
    pthread_mutex_unlock(&r->lock);
}

static void take_tasks(run *r)
{
    for (size_t number; (number = r->next++) < r->count;) {
        tc_status status = r->task(r->context, number);
        if (status != TC_OK) {
            note_failure(r, number, status);
        }
    }
}

static void *help(void *argument)
{
    run *r = argument;
    tc_canceller_attach(r->canceller);
    take_tasks(r);
    return NULL;
}

/* The program's signals are not for these threads. One that cannot start is done without. */
static size_t start_helpers(run *r, size_t wanted, pthread_t *helpers)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    size_t started = 0;
    for (; started < wanted; started++) {
        if (++running_helpers >= usable_cores() ||
            pthread_create(&helpers[started], NULL, help, r) != 0) {
            running_helpers--;
            break;
        }
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

tc_status tc_parallel_run(size_t count, tc_parallel_task *task, void *context)
{
    if (count <= 1) {
        return count == 1 ? task(context, 0) : TC_OK;
    }
    run r = {count,          task, context, tc_cancel_current(), .lock = PTHREAD_MUTEX_INITIALIZER,
             .failed = count};
    pthread_t helpers[MAX_WIDTH];
    size_t width = tc_parallel_width(),
           started = start_helpers(&r, TC_MIN(count, width) - 1, helpers);
    take_tasks(&r);
    for (size_t i = 0; i < started; i++) {
        pthread_join(helpers[i], NULL);
        running_helpers--;
    }
    return r.failure != TC_OK ? TC_FAIL_FOR(r.cause, r.failure, "%s", r.message) : TC_OK;
}
