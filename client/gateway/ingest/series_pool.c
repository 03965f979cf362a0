#include "client/gateway/ingest/series_pool.h"

#include <pthread.h>

enum {
    KEPT = 8
};

struct tc_series_pool {
    pthread_mutex_t lock;
    tc_pooled_series kept[KEPT]; /* the oldest first */
    size_t count;
};

static void free_series(tc_pooled_series *series)
{
    tc_buf_free(&series->stem);
    tc_known_series_free(&series->known);
}

tc_status tc_series_pool_new(tc_series_pool **pool)
{
    TC_TRY(TC_NEW(*pool, 1));
    pthread_mutex_init(&(*pool)->lock, NULL);
    return TC_OK;
}

void tc_series_pool_free(tc_series_pool *pool)
{
    for (size_t i = 0; pool != NULL && i < pool->count; i++) {
        free_series(&pool->kept[i]);
    }
    free(pool);
}

/* Needs the lock. */
static tc_pooled_series take_out(tc_series_pool *pool, size_t place)
{
    tc_pooled_series taken = pool->kept[place];
    memmove(&pool->kept[place], &pool->kept[place + 1], (--pool->count - place) * sizeof taken);
    return taken;
}

void tc_series_pool_take(tc_series_pool *pool, tc_bytes stem, tc_pooled_series *series)
{
    *series = (tc_pooled_series){0};
    pthread_mutex_lock(&pool->lock);
    for (size_t i = pool->count; i-- > 0 && series->pass == 0;) {
        if (tc_bytes_equal(tc_buf_view(&pool->kept[i].stem), stem)) {
            *series = take_out(pool, i);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    if (series->pass == 0 || series->pass == UINT32_MAX) {
        free_series(series);
        series->pass = 0;
        tc_buf_put(&series->stem, stem);
    }
    series->pass++;
}

void tc_series_pool_put(tc_series_pool *pool, const tc_pooled_series *series)
{
    pthread_mutex_lock(&pool->lock);
    tc_pooled_series oldest = pool->count == KEPT ? take_out(pool, 0) : (tc_pooled_series){0};
    pool->kept[pool->count++] = *series;
    pthread_mutex_unlock(&pool->lock);
    free_series(&oldest);
}
