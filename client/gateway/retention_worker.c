#include "client/gateway/retention_worker.h"

#include "base/condition.h"
#include "base/grid.h"
#include "client/gateway/core/log.h"
#include "client/gateway/ingest/write_queue.h"

#include <stdatomic.h>

enum {
    /* A new policy starts to apply within this. Each round lists the streams. */
    ROUND_MS = 60000
};

/* It borrows the handles. */
typedef TC_VEC(tc_stream *) stream_list;

struct tc_retention_worker {
    const tc_services *services;
    tc_map policies;        /* the id of a stream or a table, and its policy */
    TC_VEC(int64_t) due_ms; /* for each of them */
    int64_t round_ms;       /* when this round began */
    bool has_logged;        /* a failure of this round */
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t woken;
    atomic_bool stopping;
};

static tc_status find_due(tc_retention_worker *worker, tc_stream *stream, int64_t **due_ms)
{
    tc_buf key = {0};
    size_t number = 0;
    uint8_t id[TC_STREAM_ID_BYTES];
    tc_stream_copy_id(stream, id);
    tc_buf_put(&key, TC_BYTES_OF(id));
    tc_buf_printf(&key, "%s\n%s\n%s", tc_stream_points_retention(stream),
                  tc_stream_windows_retention(stream), tc_stream_views_retention(stream));
    tc_status status = tc_buf_status(&key);
    TC_THEN(status, TC_RESERVE(&worker->due_ms, 1));
    TC_THEN(status, tc_map_add(&worker->policies, tc_buf_view(&key), &number));
    tc_buf_free(&key);
    TC_TRY(status);
    if (number == worker->due_ms.count) {
        worker->due_ms.items[worker->due_ms.count++] = 0;
    }
    *due_ms = &worker->due_ms.items[number];
    return TC_OK;
}

static tc_status add_if_due(tc_retention_worker *worker, tc_stream *stream, stream_list *due)
{
    if (tc_stream_points_retention(stream)[0] == '\0' ||
        tc_stream_access(stream) > TC_ACCESS_WRITER ||
        tc_stream_write_grant_start(stream) > TC_TIME_MIN) {
        return TC_OK;
    }
    int64_t *due_ms;
    TC_TRY(find_due(worker, stream, &due_ms));
    return worker->round_ms >= *due_ms ? TC_PUSH(due, stream) : TC_OK;
}

static void log_failure(tc_retention_worker *worker)
{
    if (!worker->has_logged) {
        TC_GATEWAY_LOG("retention cannot be applied: %s", tc_last_error());
    }
    worker->has_logged = true;
}

static tc_status schedule_next(void *context, tc_stream *stream, tc_status outcome)
{
    tc_retention_worker *worker = context;
    if (outcome == TC_ERR_UNAVAILABLE || worker->stopping) {
        return TC_ERR_UNAVAILABLE;
    }
    if (outcome == TC_ERR_NOT_FOUND || tc_stream_is_deleted(stream)) {
        tc_stream_cache_evict(worker->services->cache, stream);
        return TC_OK;
    }
    if (outcome != TC_OK) {
        log_failure(worker);
        return TC_OK;
    }
    if (tc_stream_held_buckets(stream) > 0) {
        TC_GATEWAY_LOG(
            "%s has held buckets, whose data cannot decay until its owner runs timecrypt "
            "publish --held",
            tc_stream_name(stream));
    }
    const char *policy = tc_stream_points_retention(stream);
    if (policy[0] == '\0') {
        return TC_OK; /* its owner has just ended the policy */
    }
    tc_period length;
    int64_t *due_ms;
    TC_TRY(tc_period_parse(policy, &length));
    TC_TRY(find_due(worker, stream, &due_ms));
    *due_ms = worker->round_ms +
              TC_MIN(tc_period_nominal_ns(length) / 10, TC_S_PER_DAY * TC_NS_PER_S) / TC_NS_PER_MS;
    return TC_OK;
}

static void do_round(tc_retention_worker *worker)
{
    tc_stream_set streams = {0};
    stream_list due = {0};
    worker->round_ms = tc_clock_monotonic_ms();
    worker->has_logged = false;
    tc_status status = tc_stream_cache_select(worker->services->cache, "", NULL, &streams);
    for (size_t i = 0; i < streams.count && status == TC_OK; i++) {
        status = add_if_due(worker, streams.items[i], &due);
    }
    if (status == TC_OK && due.count > 0) {
        /* Spooled points should not find their time decayed. */
        status = tc_write_queue_settle(worker->services->write_queue);
    }
    TC_THEN(status, tc_stream_decay_many(due.items, due.count, schedule_next, worker));
    TC_THEN(status, tc_client_tidy(worker->services->client));
    if (status != TC_OK && status != TC_ERR_UNAVAILABLE) {
        log_failure(worker);
    }
    TC_VEC_FREE(&due);
    tc_stream_set_free(&streams);
}

static void *run(void *context)
{
    tc_retention_worker *worker = context;
    while (!worker->stopping) {
        do_round(worker);
        int64_t deadline_ms = tc_clock_monotonic_ms() + ROUND_MS;
        pthread_mutex_lock(&worker->lock);
        while (!worker->stopping && tc_condition_wait(&worker->woken, &worker->lock, deadline_ms)) {
        }
        pthread_mutex_unlock(&worker->lock);
    }
    return NULL;
}

tc_status tc_retention_worker_start(const tc_services *services, tc_retention_worker **worker)
{
    TC_TRY(TC_NEW(*worker, 1));
    **worker = (tc_retention_worker){services, .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .woken = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&(*worker)->thread, NULL, run, *worker) != 0) {
        free(*worker);
        *worker = NULL;
        return TC_NO_MEMORY();
    }
    return TC_OK;
}

void tc_retention_worker_stop(tc_retention_worker *worker)
{
    if (worker != NULL) {
        pthread_mutex_lock(&worker->lock);
        worker->stopping = true;
        pthread_cond_signal(&worker->woken);
        pthread_mutex_unlock(&worker->lock);
        pthread_join(worker->thread, NULL);
        tc_map_free(&worker->policies);
        TC_VEC_FREE(&worker->due_ms);
        free(worker);
    }
}
