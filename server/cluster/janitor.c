#include "server/cluster/janitor.h"

enum {
    MAX_STREAMS = 65536
};

static int64_t sweep(void *context)
{
    tc_janitor *janitor = context;
    tc_litter *litter = &janitor->litter;
    tc_stream_id stream = {0};
    pthread_mutex_lock(&janitor->lock);
    unsigned shard = tc_shards_next(litter->shards, 0);
    bool has_stream = shard == TC_SHARDS && litter->streams.count > 0;
    litter->shards &= litter->shards - 1;
    if (has_stream) {
        stream = litter->streams.items[--litter->streams.count];
    }
    pthread_mutex_unlock(&janitor->lock);
    if (shard < TC_SHARDS) {
        tc_store_reclaim_shard(janitor->store, shard);
    } else if (has_stream) {
        tc_store_reclaim(janitor->store, &stream);
    }
    return shard < TC_SHARDS || has_stream ? 0 : TC_UNTIL_WOKEN_MS;
}

tc_status tc_janitor_start(tc_janitor *janitor)
{
    return tc_worker_start(&janitor->worker, sweep, janitor);
}

void tc_janitor_stop(tc_janitor *janitor)
{
    tc_worker_stop(&janitor->worker);
    TC_VEC_FREE(&janitor->litter.streams);
}

void tc_janitor_take(tc_janitor *janitor, tc_litter *litter)
{
    if (litter->shards != 0 || litter->streams.count > 0) {
        pthread_mutex_lock(&janitor->lock);
        janitor->litter.shards |= litter->shards;
        TC_EACH (stream, &litter->streams) {
            if (janitor->litter.streams.count == MAX_STREAMS ||
                TC_PUSH(&janitor->litter.streams, *stream) != TC_OK) {
                break;
            }
        }
        pthread_mutex_unlock(&janitor->lock);
        tc_worker_wake(&janitor->worker);
    }
    litter->shards = 0;
    TC_VEC_FREE(&litter->streams);
}
