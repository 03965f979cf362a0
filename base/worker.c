#include "base/worker.h"

#include "base/clock.h"
#include "base/condition.h"

static void *run(void *argument)
{
    tc_worker *worker = argument;
    for (bool stopping = false; !stopping;) {
        int64_t sleep_ms = worker->step(worker->context);
        int64_t deadline_ms = tc_clock_monotonic_ms() + sleep_ms;
        pthread_mutex_lock(&worker->lock);
        while (sleep_ms > 0 && !worker->woken && !worker->stopping &&
               tc_condition_wait(&worker->changed, &worker->lock, deadline_ms)) {
        }
        worker->woken = false;
        stopping = worker->stopping;
        pthread_mutex_unlock(&worker->lock);
    }
    return NULL;
}

tc_status tc_worker_start(tc_worker *worker, tc_worker_step *step, void *context)
{
    worker->step = step;
    worker->context = context;
    worker->running = pthread_create(&worker->thread, NULL, run, worker) == 0;
    return worker->running ? TC_OK : TC_FAIL(TC_ERR_MEMORY, "cannot start a thread");
}

static void raise_flag(tc_worker *worker, bool *flag)
{
    pthread_mutex_lock(&worker->lock);
    *flag = true;
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->changed);
}

void tc_worker_wake(tc_worker *worker)
{
    raise_flag(worker, &worker->woken);
}

void tc_worker_stop(tc_worker *worker)
{
    if (worker->running) {
        raise_flag(worker, &worker->stopping);
        pthread_join(worker->thread, NULL);
        worker->running = false;
    }
}
