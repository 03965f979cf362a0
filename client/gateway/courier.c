#include "client/gateway/courier.h"

#include "base/clock.h"
#include "base/condition.h"
#include "client/gateway/delivery.h"
#include "client/gateway/note.h"

#include <stdio.h>

enum {
    PATIENCE_MS = 3000, /* Telegraf and Home Assistant give up after five seconds */
    PATIENCE_WITHOUT_SPOOL_MS = 60000,
    SETTLE_MS = 10000,
    RETRY_MS = 1000,
    FLUSH_POINTS = 1 << 20,
    FLUSH_PARCELS = 1024
};

/* Whichever of the request and the courier is done with it last frees it. */
typedef struct ticket {
    tc_consignment consignment;
    struct ticket *next;
    enum {
        QUEUED,
        UNDER_WAY,
        STORED,
        FAILED
    } stage;
    bool abandoned;
} ticket;

struct tc_courier {
    tc_delivery delivery;
    tc_spool *spool;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t work, progress;
    ticket *queue;
    bool stopping;
    bool behind;       /* the last delivery failed, or this one is slow: do not wait for it */
    tc_status failure; /* of the last delivery */
    char failure_text[TC_ERROR_BYTES];
};

static void free_ticket(ticket *t)
{
    tc_consignment_free(&t->consignment);
    free(t);
}

/* ---- The courier's thread ---- */

/* Needs the lock. */
static void report(tc_courier *courier, tc_status status)
{
    if (status != TC_OK) {
        snprintf(courier->failure_text, sizeof courier->failure_text, "%s", tc_last_error());
    }
    if (status != courier->failure) {
        TC_NOTE("%s%s",
                status == TC_OK ? "writes reach the server again"
                                : "writes do not reach the server: ",
                status == TC_OK ? "" : courier->failure_text);
    }
    courier->failure = status;
    courier->behind = status != TC_OK;
    pthread_cond_broadcast(&courier->progress);
}

/* Needs the lock, and lets go of it meanwhile. */
static void deliver_queue(tc_courier *courier)
{
    tc_consignment *taken[FLUSH_PARCELS];
    size_t count = 0;
    for (size_t points = 0;
         courier->queue != NULL && count < FLUSH_PARCELS && points < FLUSH_POINTS;) {
        ticket *t = courier->queue;
        courier->queue = t->next;
        t->stage = UNDER_WAY;
        points += t->consignment.parcel.points.count;
        taken[count++] = &t->consignment;
    }
    pthread_mutex_unlock(&courier->lock);
    tc_status status = tc_delivery_run(&courier->delivery, taken, count);
    pthread_mutex_lock(&courier->lock);
    for (size_t i = 0; i < count; i++) {
        ticket *t = (ticket *)taken[i];
        t->stage = status == TC_OK ? STORED : FAILED;
        if (t->abandoned) {
            free_ticket(t);
        }
    }
    report(courier, status);
}

/* Delivers the segment's next writes. `*count` is 0 at its end. */
static tc_status deliver_some(tc_courier *courier, tc_segment *segment, size_t *count,
                              bool *refused)
{
    tc_consignment *all, *taken[FLUSH_PARCELS];
    TC_TRY(TC_NEW(all, FLUSH_PARCELS));
    tc_status status = TC_OK;
    *count = 0;
    for (size_t points = 0; *count < FLUSH_PARCELS && points < FLUSH_POINTS; ++*count) {
        taken[*count] = &all[*count];
        status = tc_spool_next(courier->spool, segment, &all[*count].parcel);
        if (status != TC_OK || all[*count].parcel.points.count == 0) {
            break;
        }
        points += all[*count].parcel.points.count;
    }
    TC_THEN(status, *count > 0 ? tc_delivery_run(&courier->delivery, taken, *count) : TC_OK);
    for (size_t i = 0; i < FLUSH_PARCELS; i++) {
        if (status == TC_OK && all[i].refusal.len > 0 && !*refused) {
            TC_NOTE("a spooled write was refused: %s", tc_buf_text(&all[i].refusal));
            *refused = true;
        }
        tc_consignment_free(&all[i]);
    }
    free(all);
    return status;
}

/* Needs the lock, and lets go of it meanwhile. */
static void deliver_segment(tc_courier *courier)
{
    pthread_mutex_unlock(&courier->lock);
    tc_segment segment = {0};
    bool refused = false;
    tc_status status = tc_spool_read(courier->spool, &segment);
    for (size_t count = 1; status == TC_OK && count > 0;) {
        status = deliver_some(courier, &segment, &count, &refused);
    }
    TC_THEN(status, tc_spool_remove(courier->spool, refused || segment.damaged));
    tc_buf_free(&segment.bytes);
    pthread_mutex_lock(&courier->lock);
    report(courier, status);
    if (status != TC_OK && !courier->stopping) {
        tc_condition_wait(&courier->work, &courier->lock, tc_clock_monotonic_ms() + RETRY_MS);
    }
}

static bool has_spooled(const tc_courier *courier)
{
    return courier->spool != NULL && tc_spool_oldest(courier->spool) != 0;
}

static void *run(void *context)
{
    tc_courier *courier = context;
    pthread_mutex_lock(&courier->lock);
    while (!courier->stopping) {
        if (has_spooled(courier)) {
            deliver_segment(courier);
        } else if (courier->queue != NULL) {
            deliver_queue(courier);
        } else {
            pthread_cond_wait(&courier->work, &courier->lock);
        }
    }
    pthread_mutex_unlock(&courier->lock);
    return NULL;
}

tc_status tc_courier_start(tc_client *client, tc_catalog *catalog, tc_spool *spool,
                           tc_courier **courier)
{
    TC_TRY(TC_NEW(*courier, 1));
    **courier = (tc_courier){{client, .catalog = catalog},
                             spool,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .work = PTHREAD_COND_INITIALIZER,
                             .progress = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&(*courier)->thread, NULL, run, *courier) != 0) {
        free(*courier);
        *courier = NULL;
        return TC_NO_MEMORY();
    }
    return TC_OK;
}

void tc_courier_stop(tc_courier *courier)
{
    if (courier != NULL) {
        pthread_mutex_lock(&courier->lock);
        courier->stopping = true;
        pthread_cond_signal(&courier->work);
        pthread_mutex_unlock(&courier->lock);
        pthread_join(courier->thread, NULL);
        tc_delivery_free(&courier->delivery);
        free(courier);
    }
}

/* ---- Requests' threads ---- */

static ticket **place_of(tc_courier *courier, const ticket *t)
{
    ticket **place = &courier->queue;
    while (*place != t) {
        place = &(*place)->next;
    }
    return place;
}

/* Needs the lock. Has the courier try, for as long as that is worth waiting for. */
static void offer(tc_courier *courier, ticket *t)
{
    bool spools = tc_spool_takes_writes(courier->spool);
    int64_t deadline_ms =
        tc_clock_monotonic_ms() + (spools ? PATIENCE_MS : PATIENCE_WITHOUT_SPOOL_MS);
    *place_of(courier, NULL) = t;
    pthread_cond_signal(&courier->work);
    while (t->stage < STORED && !(t->stage == QUEUED && courier->behind && has_spooled(courier))) {
        if (!tc_condition_wait(&courier->progress, &courier->lock, deadline_ms)) {
            courier->behind |= t->stage < STORED;
            break;
        }
    }
    if (t->stage == QUEUED) {
        *place_of(courier, t) = t->next;
    }
}

/* Needs the lock. */
static tc_status blame(const tc_courier *courier, const char *effect)
{
    return TC_FAIL(
        courier->failure == TC_ERR_VERIFY ? TC_ERR_VERIFY : TC_ERR_UNAVAILABLE, "%s: %s", effect,
        courier->failure != TC_OK ? courier->failure_text : "the server is slow or unreachable");
}

tc_status tc_courier_send(tc_courier *courier, tc_parcel *parcel)
{
    ticket *t;
    TC_TRY(TC_NEW(t, 1));
    t->consignment.parcel = *parcel;
    *parcel = (tc_parcel){0};
    pthread_mutex_lock(&courier->lock);
    offer(courier, t);
    tc_status status = TC_OK;
    if (t->stage != STORED) {
        /* The courier only reads the parcel, and looks at the spool before its next delivery. */
        pthread_mutex_unlock(&courier->lock);
        status = tc_spool_takes_writes(courier->spool)
                     ? tc_spool_append(courier->spool, &t->consignment.parcel)
                     : TC_FAIL(TC_ERR_UNAVAILABLE, "the gateway has no spool");
        pthread_mutex_lock(&courier->lock);
        pthread_cond_signal(&courier->work);
        status = status != TC_OK ? blame(courier, tc_last_error()) : TC_OK;
    } else if (t->consignment.refusal.len > 0) {
        status = TC_FAIL(TC_ERR_INVALID, "%s", tc_buf_text(&t->consignment.refusal));
    }
    t->abandoned = true;
    if (t->stage != UNDER_WAY) {
        free_ticket(t);
    }
    pthread_mutex_unlock(&courier->lock);
    return status;
}

tc_status tc_courier_settle(tc_courier *courier)
{
    uint64_t last = courier->spool != NULL ? tc_spool_newest(courier->spool) : 0;
    int64_t deadline_ms = tc_clock_monotonic_ms() + SETTLE_MS;
    tc_status status = TC_OK;
    pthread_mutex_lock(&courier->lock);
    for (uint64_t oldest; status == TC_OK && last > 0 &&
                          (oldest = tc_spool_oldest(courier->spool)) > 0 && oldest <= last;) {
        status = tc_condition_wait(&courier->progress, &courier->lock, deadline_ms)
                     ? TC_OK
                     : blame(courier, "acknowledged writes are still in the spool");
    }
    pthread_mutex_unlock(&courier->lock);
    return status;
}
