#include "client/gateway/ingest/write_queue.h"

#include "base/clock.h"
#include "base/condition.h"
#include "client/gateway/core/log.h"
#include "client/gateway/ingest/batch_writer.h"

#include <stdio.h>

enum {
    TIMEOUT_MS = 3000, /* Telegraf and Home Assistant give up after five seconds */
    /* With nowhere else to put a batch, wait out a restart or a failover. */
    TIMEOUT_WITHOUT_SPOOL_MS = 60000,
    /* How long a query waits for spooled writes, which its answer should include. */
    SETTLE_MS = 10000,
    /* Often enough to notice a server that is back, without flooding one that is not. */
    RETRY_MS = 1000,
    /* These bound the memory of one flush, and how long the requests behind it wait. */
    FLUSH_POINTS = 1 << 20,
    FLUSH_BATCHES = 1024
};

/* Whichever of the request and the write queue is done with it last frees it. */
typedef struct queued_request {
    tc_pending_batch pending;
    struct queued_request *next;
    enum {
        QUEUED,
        UNDER_WAY,
        STORED,
        FAILED
    } stage;
    bool abandoned;
} queued_request;

struct tc_write_queue {
    tc_batch_writer batch_writer;
    tc_spool *spool;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t work, progress;
    queued_request *queue;
    bool stopping;
    bool behind; /* the last attempt to store failed, or this one is slow: do not wait for it */
    tc_status failure; /* of the last attempt to store */
    char failure_text[TC_ERROR_BYTES];
};

static void free_queued_request(queued_request *t)
{
    tc_pending_batch_free(&t->pending);
    free(t);
}

/* ---- The write queue's thread ---- */

/* Needs the lock. */
static void report(tc_write_queue *write_queue, tc_status status)
{
    if (status != TC_OK) {
        snprintf(write_queue->failure_text, sizeof write_queue->failure_text, "%s",
                 tc_last_error());
    }
    if (status != write_queue->failure) {
        TC_GATEWAY_LOG("%s%s",
                       status == TC_OK ? "writes reach the server again"
                                       : "writes do not reach the server: ",
                       status == TC_OK ? "" : write_queue->failure_text);
    }
    write_queue->failure = status;
    write_queue->behind = status != TC_OK;
    pthread_cond_broadcast(&write_queue->progress);
}

/* Needs the lock, and lets go of it meanwhile. */
static void deliver_queue(tc_write_queue *write_queue)
{
    tc_pending_batch *taken[FLUSH_BATCHES];
    size_t count = 0;
    for (size_t points = 0;
         write_queue->queue != NULL && count < FLUSH_BATCHES && points < FLUSH_POINTS;) {
        queued_request *t = write_queue->queue;
        write_queue->queue = t->next;
        t->stage = UNDER_WAY;
        points += t->pending.batch.points.count;
        taken[count++] = &t->pending;
    }
    pthread_mutex_unlock(&write_queue->lock);
    tc_status status = tc_batch_writer_run(&write_queue->batch_writer, taken, count);
    pthread_mutex_lock(&write_queue->lock);
    for (size_t i = 0; i < count; i++) {
        queued_request *t = (queued_request *)taken[i];
        t->stage = status == TC_OK ? STORED : FAILED;
        if (t->abandoned) {
            free_queued_request(t);
        }
    }
    report(write_queue, status);
}

/* Delivers the segment's next writes. `*count` is 0 at its end. */
static tc_status deliver_some(tc_write_queue *write_queue, tc_segment *segment, size_t *count,
                              bool *refused)
{
    tc_pending_batch *all, *taken[FLUSH_BATCHES];
    TC_TRY(TC_NEW(all, FLUSH_BATCHES));
    tc_status status = TC_OK;
    *count = 0;
    for (size_t points = 0; *count < FLUSH_BATCHES && points < FLUSH_POINTS; ++*count) {
        taken[*count] = &all[*count];
        status = tc_spool_next(write_queue->spool, segment, &all[*count].batch);
        if (status != TC_OK || all[*count].batch.points.count == 0) {
            break;
        }
        points += all[*count].batch.points.count;
    }
    if (status == TC_OK && *count > 0) {
        status = tc_batch_writer_run(&write_queue->batch_writer, taken, *count);
    }
    for (size_t i = 0; i < FLUSH_BATCHES; i++) {
        if (status == TC_OK && all[i].refusal.len > 0 && !*refused) {
            TC_GATEWAY_LOG("a spooled write was refused: %s", tc_buf_text(&all[i].refusal));
            *refused = true;
        }
        tc_pending_batch_free(&all[i]);
    }
    free(all);
    return status;
}

/* Needs the lock, and lets go of it meanwhile. */
static void deliver_segment(tc_write_queue *write_queue)
{
    pthread_mutex_unlock(&write_queue->lock);
    tc_segment segment = {0};
    bool refused = false;
    tc_status status = tc_spool_read(write_queue->spool, &segment);
    for (size_t count = 1; status == TC_OK && count > 0;) {
        status = deliver_some(write_queue, &segment, &count, &refused);
    }
    TC_THEN(status, tc_spool_remove(write_queue->spool, refused || segment.damaged));
    tc_buf_free(&segment.bytes);
    pthread_mutex_lock(&write_queue->lock);
    report(write_queue, status);
    if (status != TC_OK && !write_queue->stopping) {
        tc_condition_wait(&write_queue->work, &write_queue->lock,
                          tc_clock_monotonic_ms() + RETRY_MS);
    }
}

static bool has_spooled(const tc_write_queue *write_queue)
{
    return write_queue->spool != NULL && tc_spool_oldest(write_queue->spool) != 0;
}

static void *run(void *context)
{
    tc_write_queue *write_queue = context;
    pthread_mutex_lock(&write_queue->lock);
    while (!write_queue->stopping) {
        if (has_spooled(write_queue)) {
            deliver_segment(write_queue);
        } else if (write_queue->queue != NULL) {
            deliver_queue(write_queue);
        } else {
            pthread_cond_wait(&write_queue->work, &write_queue->lock);
        }
    }
    pthread_mutex_unlock(&write_queue->lock);
    return NULL;
}

tc_status tc_write_queue_start(tc_client *client, tc_stream_cache *cache, tc_spool *spool,
                               tc_write_queue **write_queue)
{
    TC_TRY(TC_NEW(*write_queue, 1));
    **write_queue = (tc_write_queue){{client, .cache = cache},
                                     spool,
                                     .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .work = PTHREAD_COND_INITIALIZER,
                                     .progress = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&(*write_queue)->thread, NULL, run, *write_queue) != 0) {
        free(*write_queue);
        *write_queue = NULL;
        return TC_NO_MEMORY();
    }
    return TC_OK;
}

void tc_write_queue_stop(tc_write_queue *write_queue)
{
    if (write_queue != NULL) {
        pthread_mutex_lock(&write_queue->lock);
        write_queue->stopping = true;
        pthread_cond_signal(&write_queue->work);
        pthread_mutex_unlock(&write_queue->lock);
        pthread_join(write_queue->thread, NULL);
        tc_batch_writer_free(&write_queue->batch_writer);
        free(write_queue);
    }
}

/* ---- Requests' threads ---- */

static queued_request **place_of(tc_write_queue *write_queue, const queued_request *t)
{
    queued_request **place = &write_queue->queue;
    while (*place != t) {
        place = &(*place)->next;
    }
    return place;
}

/* Needs the lock. Queues the request, and waits until it is stored or times out. */
static void offer(tc_write_queue *write_queue, queued_request *t)
{
    bool spools = tc_spool_takes_writes(write_queue->spool);
    int64_t deadline_ms =
        tc_clock_monotonic_ms() + (spools ? TIMEOUT_MS : TIMEOUT_WITHOUT_SPOOL_MS);
    *place_of(write_queue, NULL) = t;
    pthread_cond_signal(&write_queue->work);
    while (t->stage < STORED &&
           !(t->stage == QUEUED && write_queue->behind && has_spooled(write_queue))) {
        if (!tc_condition_wait(&write_queue->progress, &write_queue->lock, deadline_ms)) {
            write_queue->behind |= t->stage < STORED;
            break;
        }
    }
    if (t->stage == QUEUED) {
        *place_of(write_queue, t) = t->next;
    }
}

/* Needs the lock. */
static tc_status annotate_error(const tc_write_queue *write_queue, const char *effect)
{
    return TC_FAIL(write_queue->failure == TC_ERR_VERIFY ? TC_ERR_VERIFY : TC_ERR_UNAVAILABLE,
                   "%s: %s", effect,
                   write_queue->failure != TC_OK ? write_queue->failure_text
                                                 : "the server is slow or unreachable");
}

tc_status tc_write_queue_send(tc_write_queue *write_queue, tc_write_batch *batch)
{
    queued_request *t;
    TC_TRY(TC_NEW(t, 1));
    t->pending.batch = *batch;
    *batch = (tc_write_batch){0};
    pthread_mutex_lock(&write_queue->lock);
    offer(write_queue, t);
    tc_status status = TC_OK;
    if (t->stage != STORED) {
        /* The write queue only reads the batch, and looks at the spool before its next attempt. */
        pthread_mutex_unlock(&write_queue->lock);
        status = tc_spool_takes_writes(write_queue->spool)
                     ? tc_spool_append(write_queue->spool, &t->pending.batch)
                     : TC_FAIL(TC_ERR_UNAVAILABLE, "the gateway has no spool");
        pthread_mutex_lock(&write_queue->lock);
        pthread_cond_signal(&write_queue->work);
        status = status != TC_OK ? annotate_error(write_queue, tc_last_error()) : TC_OK;
    } else if (t->pending.refusal.len > 0) {
        status = TC_FAIL(TC_ERR_INVALID, "%s", tc_buf_text(&t->pending.refusal));
    }
    t->abandoned = true;
    if (t->stage != UNDER_WAY) {
        free_queued_request(t);
    }
    pthread_mutex_unlock(&write_queue->lock);
    return status;
}

tc_status tc_write_queue_settle(tc_write_queue *write_queue)
{
    uint64_t last = write_queue->spool != NULL ? tc_spool_newest(write_queue->spool) : 0;
    int64_t deadline_ms = tc_clock_monotonic_ms() + SETTLE_MS;
    tc_status status = TC_OK;
    pthread_mutex_lock(&write_queue->lock);
    for (uint64_t oldest; status == TC_OK && last > 0 &&
                          (oldest = tc_spool_oldest(write_queue->spool)) > 0 && oldest <= last;) {
        status = tc_condition_wait(&write_queue->progress, &write_queue->lock, deadline_ms)
                     ? TC_OK
                     : annotate_error(write_queue, "acknowledged writes are still in the spool");
    }
    pthread_mutex_unlock(&write_queue->lock);
    return status;
}
