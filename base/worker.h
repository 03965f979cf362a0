/* worker: a thread that repeats one step, and sleeps in between unless it is woken. */
#ifndef TC_BASE_WORKER_H
#define TC_BASE_WORKER_H

#include "base/status.h"

#include <pthread.h>

/* Returns how long to sleep. */
typedef int64_t tc_worker_step(void *context);

#define TC_UNTIL_WOKEN_MS 3600000

/* A zeroed worker is stopped, and can be woken and stopped again. */
typedef struct {
    tc_worker_step *step;
    void *context;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool running, woken, stopping;
} tc_worker;

TC_MUST_CHECK tc_status tc_worker_start(tc_worker *worker, tc_worker_step *step, void *context);

/* Another step starts after this. */
void tc_worker_wake(tc_worker *worker);

/* Waits for the running step. */
void tc_worker_stop(tc_worker *worker);

#endif
