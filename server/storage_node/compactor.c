#include "server/storage_node/compactor.h"

#include "storage/reclaim.h"

enum {
    MAX_STREAMS = 65536
};

/* One shard, or else all the streams that wait. */
static int64_t compact_step(void *context)
{
    tc_compactor *compactor = context;
    tc_deleted_ranges *waiting = &compactor->deleted_ranges;
    tc_stream_ids streams = {0};
    pthread_mutex_lock(&compactor->lock);
    unsigned shard = tc_shards_next(waiting->shards, 0);
    waiting->shards &= waiting->shards - 1;
    if (shard == TC_SHARDS) {
        streams = waiting->streams;
        waiting->streams = (tc_stream_ids){0};
    }
    pthread_mutex_unlock(&compactor->lock);
    if (shard < TC_SHARDS) {
        tc_reclaim_shard(compactor->store, shard);
    }
    tc_reclaim_streams(compactor->store, streams.items, streams.count, false);
    bool was_idle = shard == TC_SHARDS && streams.count == 0;
    TC_VEC_FREE(&streams);
    return was_idle ? TC_UNTIL_WOKEN_MS : 0;
}

tc_status tc_compactor_start(tc_compactor *compactor, tc_store *store)
{
    *compactor = (tc_compactor){.store = store};
    return tc_worker_start(&compactor->worker, compact_step, compactor);
}

void tc_compactor_stop(tc_compactor *compactor)
{
    tc_worker_stop(&compactor->worker);
    TC_VEC_FREE(&compactor->deleted_ranges.streams);
}

void tc_compactor_take(tc_compactor *compactor, tc_deleted_ranges *deleted_ranges)
{
    if (deleted_ranges->shards != 0 || deleted_ranges->streams.count > 0) {
        pthread_mutex_lock(&compactor->lock);
        compactor->deleted_ranges.shards |= deleted_ranges->shards;
        TC_EACH (stream, &deleted_ranges->streams) {
            if (compactor->deleted_ranges.streams.count == MAX_STREAMS ||
                TC_PUSH(&compactor->deleted_ranges.streams, *stream) != TC_OK) {
                break;
            }
        }
        pthread_mutex_unlock(&compactor->lock);
        tc_worker_wake(&compactor->worker);
    }
    deleted_ranges->shards = 0;
    TC_VEC_FREE(&deleted_ranges->streams);
}
