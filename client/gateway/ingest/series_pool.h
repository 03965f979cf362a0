/* series_pool: keeps the series that sources have sent from one request to the next, for the
 * few databases that were last written to. Any thread may use it. */
#ifndef TC_CLIENT_GATEWAY_INGEST_SERIES_POOL_H
#define TC_CLIENT_GATEWAY_INGEST_SERIES_POOL_H

#include "client/formats/known_series.h"

typedef struct tc_series_pool tc_series_pool;

typedef struct {
    tc_buf stem;
    tc_known_series known;
    uint32_t pass; /* counts the requests, from 1 */
} tc_pooled_series;

TC_MUST_CHECK tc_status tc_series_pool_new(tc_series_pool **pool);
void tc_series_pool_free(tc_series_pool *pool);

/* Takes a database's series out of the pool, or gives none if they are not there. */
void tc_series_pool_take(tc_series_pool *pool, tc_bytes stem, tc_pooled_series *series);

/* Puts them in, in place of those that were used longest ago. */
void tc_series_pool_put(tc_series_pool *pool, const tc_pooled_series *series);

#endif
