#include "client/gateway/reaper.h"

#include "base/condition.h"
#include "base/grid.h"
#include "client/gateway/note.h"

#include <stdatomic.h>

enum {
    ROUND_MS = 60000
};

struct tc_reaper {
    const tc_services *services;
    tc_map policies;        /* a stream's name and its policy */
    TC_VEC(int64_t) due_ms; /* for each of them */
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t woken;
    atomic_bool stopping;
};

static tc_status find_due(tc_reaper *reaper, tc_stream *stream, int64_t **due_ms)
{
    tc_buf key = {0};
    size_t number = 0;
    tc_buf_printf(&key, "%s\n%s\n%s", tc_stream_name(stream), tc_stream_points_retention(stream),
                  tc_stream_windows_retention(stream));
    tc_status status = tc_buf_status(&key);
    TC_THEN(status, TC_RESERVE(&reaper->due_ms, 1));
    TC_THEN(status, tc_map_add(&reaper->policies, tc_buf_view(&key), &number));
    tc_buf_free(&key);
    TC_TRY(status);
    if (number == reaper->due_ms.count) {
        reaper->due_ms.items[reaper->due_ms.count++] = 0;
    }
    *due_ms = &reaper->due_ms.items[number];
    return TC_OK;
}

static tc_status reap(tc_reaper *reaper, tc_stream *stream)
{
    const char *policy = tc_stream_points_retention(stream);
    if (policy[0] == '\0' || tc_stream_access(stream) > TC_ACCESS_WRITER) {
        return TC_OK;
    }
    tc_period length;
    int64_t *due_ms, now_ms = tc_clock_monotonic_ms();
    TC_TRY(tc_period_parse(policy, &length));
    TC_TRY(find_due(reaper, stream, &due_ms));
    if (now_ms >= *due_ms) {
        /* Spooled points should not find their time decayed. */
        TC_TRY(tc_courier_settle(reaper->services->courier));
        TC_TRY(tc_stream_decay(stream));
        if (tc_stream_held_buckets(stream) > 0) {
            TC_NOTE("%s has held buckets, whose data cannot decay until its owner runs timecrypt "
                    "publish --held",
                    tc_stream_name(stream));
        }
        *due_ms = now_ms + TC_MIN(tc_period_nominal_ns(length) / 10, TC_S_PER_DAY * TC_NS_PER_S) /
                               TC_NS_PER_MS;
    }
    return TC_OK;
}

static void do_round(tc_reaper *reaper)
{
    tc_stream_set streams = {0};
    tc_status status = tc_catalog_select(reaper->services->catalog, "", &streams);
    bool noted = status != TC_OK;
    if (noted && status != TC_ERR_UNAVAILABLE) {
        TC_NOTE("retention cannot be applied: %s", tc_last_error());
    }
    for (size_t i = 0; i < streams.count && status != TC_ERR_UNAVAILABLE && !reaper->stopping;
         i++) {
        status = reap(reaper, streams.items[i]);
        if (status != TC_OK && !noted) {
            TC_NOTE("retention cannot be applied: %s", tc_last_error());
            noted = true;
        }
    }
    tc_stream_set_free(&streams);
}

static void *run(void *context)
{
    tc_reaper *reaper = context;
    while (!reaper->stopping) {
        do_round(reaper);
        int64_t deadline_ms = tc_clock_monotonic_ms() + ROUND_MS;
        pthread_mutex_lock(&reaper->lock);
        while (!reaper->stopping && tc_condition_wait(&reaper->woken, &reaper->lock, deadline_ms)) {
        }
        pthread_mutex_unlock(&reaper->lock);
    }
    return NULL;
}

tc_status tc_reaper_start(const tc_services *services, tc_reaper **reaper)
{
    TC_TRY(TC_NEW(*reaper, 1));
    **reaper =
        (tc_reaper){services, .lock = PTHREAD_MUTEX_INITIALIZER, .woken = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&(*reaper)->thread, NULL, run, *reaper) != 0) {
        free(*reaper);
        *reaper = NULL;
        return TC_NO_MEMORY();
    }
    return TC_OK;
}

void tc_reaper_stop(tc_reaper *reaper)
{
    if (reaper != NULL) {
        pthread_mutex_lock(&reaper->lock);
        reaper->stopping = true;
        pthread_cond_signal(&reaper->woken);
        pthread_mutex_unlock(&reaper->lock);
        pthread_join(reaper->thread, NULL);
        tc_map_free(&reaper->policies);
        TC_VEC_FREE(&reaper->due_ms);
        free(reaper);
    }
}
