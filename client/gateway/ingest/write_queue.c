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
    FLUSH_BATCHES = 1024,
    /* Longer than a failover, and than the slowest flush that is not in trouble. */
    STUCK_MS = 60000,
    /* With nothing spooled, nothing tries again. A gateway that gets no writes because it is not
     * ready must still become ready. */
    FAILURE_LASTS_MS = 10000,
    LOG_EVERY_MS = 60000
};

typedef struct {
    uint64_t written_points, refused_points, refused_writes;
} tally;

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
    int64_t failed_ms;
    int64_t progress_ms; /* when a segment last left the spool, or the first one entered it */
    int64_t silent_until_ms;
    tally totals;
    uint64_t writes_set_aside;
};

static void add_to_tally(const tc_pending_batch *pending, tally *sum)
{
    sum->written_points += pending->batch.points.count - pending->unstored_points;
    if (pending->refusal.len > 0) {
        sum->refused_points += pending->unstored_points;
        sum->refused_writes++;
    }
}

static void free_queued_request(queued_request *t)
{
    tc_pending_batch_free(&t->pending);
    free(t);
}

/* Needs the lock, and lets go of it meanwhile: a thread that woke to find it held would only go
 * back to sleep. */
static void wake(tc_write_queue *write_queue, pthread_cond_t *condition)
{
    pthread_mutex_unlock(&write_queue->lock);
    pthread_cond_broadcast(condition);
    pthread_mutex_lock(&write_queue->lock);
}

/* ---- The write queue's thread ---- */

/* Needs the lock, and lets go of it meanwhile. */
static void report(tc_write_queue *write_queue, tc_status status)
{
    if (status != TC_OK) {
        snprintf(write_queue->failure_text, sizeof write_queue->failure_text, "%s",
                 tc_last_error());
        write_queue->failed_ms = tc_clock_monotonic_ms();
    }
    if (status != write_queue->failure) {
        TC_GATEWAY_LOG("%s%s",
                       status == TC_OK ? "writes reach the server again"
                                       : "writes do not reach the server: ",
                       status == TC_OK ? "" : write_queue->failure_text);
    }
    write_queue->failure = status;
    write_queue->behind = status != TC_OK;
    wake(write_queue, &write_queue->progress);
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
        /* One that was abandoned is in the spool too, or will be sent again. */
        if (status == TC_OK && !t->abandoned) {
            add_to_tally(&t->pending, &write_queue->totals);
        }
        if (t->abandoned) {
            free_queued_request(t);
        }
    }
    report(write_queue, status);
}

/* Delivers the segment's next writes. `*count` is 0 at its end. */
static tc_status deliver_some(tc_write_queue *write_queue, tc_segment *segment, size_t *count,
                              tally *sum)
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
        if (status == TC_OK && all[i].refusal.len > 0 && sum->refused_writes == 0) {
            TC_GATEWAY_LOG("a spooled write was refused: %s", tc_buf_text(&all[i].refusal));
        }
        add_to_tally(&all[i], sum);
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
    tally sum = {0};
    tc_status status = tc_spool_read(write_queue->spool, &segment);
    for (size_t count = 1; status == TC_OK && count > 0;) {
        status = deliver_some(write_queue, &segment, &count, &sum);
    }
    TC_THEN(status, tc_spool_remove(write_queue->spool, &segment, sum.refused_writes > 0));
    tc_buf_free(&segment.bytes);
    pthread_mutex_lock(&write_queue->lock);
    if (status == TC_OK) {
        write_queue->totals.written_points += sum.written_points;
        write_queue->totals.refused_points += sum.refused_points;
        write_queue->writes_set_aside += sum.refused_writes;
        write_queue->progress_ms = tc_clock_monotonic_ms();
    }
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
                                     .progress = PTHREAD_COND_INITIALIZER,
                                     .progress_ms = tc_clock_monotonic_ms()};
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
    wake(write_queue, &write_queue->work);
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

/* The client drops what gets a 400, but these points can be stored once the server is mended. */
static tc_status set_aside(tc_spool *spool, tc_pending_batch *pending)
{
    tc_write_batch part = {0};
    tc_buf path = {0};
    tc_status status = tc_spool_takes_writes(spool)
                           ? tc_write_batch_select(&pending->batch, &pending->damaged, &part)
                           : TC_FAIL(TC_ERR_UNAVAILABLE, "the gateway has no spool");
    if (TC_THEN(status, tc_spool_set_aside(spool, &part, &path)) == TC_OK) {
        tc_buf_printf(&pending->refusal, "; the points are kept in %s", tc_buf_text(&path));
    } else {
        tc_buf_printf(&pending->refusal, "; the points are not kept: %s", tc_last_error());
    }
    tc_buf_free(&path);
    tc_write_batch_free(&part);
    return status;
}

/* Needs the lock, and may let go of it meanwhile. */
static tc_status refuse(tc_write_queue *write_queue, tc_pending_batch *pending)
{
    if (pending->damaged.keys.count > 0) {
        pthread_mutex_unlock(&write_queue->lock);
        tc_status kept = set_aside(write_queue->spool, pending);
        int64_t now_ms = tc_clock_monotonic_ms();
        pthread_mutex_lock(&write_queue->lock);
        write_queue->writes_set_aside += kept == TC_OK;
        if (now_ms >= write_queue->silent_until_ms) {
            TC_GATEWAY_LOG("a write was refused: %s", tc_buf_text(&pending->refusal));
            write_queue->silent_until_ms = now_ms + LOG_EVERY_MS;
        }
    }
    return TC_FAIL(TC_ERR_INVALID, "%s", tc_buf_text(&pending->refusal));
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
        if (!has_spooled(write_queue)) {
            write_queue->progress_ms = tc_clock_monotonic_ms();
        }
        /* The write queue only reads the batch, and looks at the spool before its next attempt. */
        pthread_mutex_unlock(&write_queue->lock);
        status = tc_spool_takes_writes(write_queue->spool)
                     ? tc_spool_append(write_queue->spool, &t->pending.batch)
                     : TC_FAIL(TC_ERR_UNAVAILABLE, "the gateway has no spool");
        pthread_mutex_lock(&write_queue->lock);
        pthread_cond_signal(&write_queue->work);
        status = status != TC_OK ? annotate_error(write_queue, tc_last_error()) : TC_OK;
    } else if (t->pending.refusal.len > 0) {
        status = refuse(write_queue, &t->pending);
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

tc_write_queue_facts tc_write_queue_inspect(tc_write_queue *write_queue)
{
    int64_t now_ms = tc_clock_monotonic_ms();
    pthread_mutex_lock(&write_queue->lock);
    bool is_waiting = has_spooled(write_queue);
    tc_write_queue_facts facts = {write_queue->totals.written_points,
                                  write_queue->totals.refused_points, write_queue->writes_set_aside,
                                  .is_stuck =
                                      is_waiting && now_ms - write_queue->progress_ms > STUCK_MS};
    if (is_waiting || now_ms - write_queue->failed_ms < FAILURE_LASTS_MS) {
        facts.failure = write_queue->failure;
    }
    pthread_mutex_unlock(&write_queue->lock);
    return facts;
}
