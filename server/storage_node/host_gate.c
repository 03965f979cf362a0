/* host_gate: holds a request's thread until its writes are committed or its reads confirmed. */
#include "base/clock.h"
#include "base/condition.h"
#include "server/storage_node/host_state.h"
#include "server/storage_node/wire.h"

/* Long enough for a silent member to be removed. */
enum {
    CONFIRM_MS = 2500
};

/* Needs the lock. */
static uint64_t term_of(const tc_host *host, unsigned shard)
{
    return host->online ? tc_replica_serving(host->replicas[shard]) : 0;
}

static void get_terms(tc_gate *gate, tc_terms *terms)
{
    tc_host *host = (tc_host *)gate;
    pthread_mutex_lock(&host->lock);
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        terms->of[shard] = term_of(host, shard);
    }
    pthread_mutex_unlock(&host->lock);
}

static tc_shard_set confirm(tc_gate *gate, const tc_terms *terms, tc_shard_set shards)
{
    tc_host *host = (tc_host *)gate;
    uint64_t rounds[TC_SHARDS] = {0};
    tc_shard_set confirmed = 0;
    int64_t deadline_ms = tc_clock_monotonic_ms() + CONFIRM_MS;
    pthread_mutex_lock(&host->lock);
    do {
        TC_EACH_SHARD (shard, shards & ~confirmed) {
            if (terms->of[shard] == 0 || term_of(host, shard) != terms->of[shard]) {
                shards &= ~TC_SHARD_BIT(shard);
                continue;
            }
            rounds[shard] =
                rounds[shard] != 0 ? rounds[shard] : tc_replica_start_round(host->replicas[shard]);
            confirmed |= tc_replica_is_confirmed(host->replicas[shard], rounds[shard])
                             ? TC_SHARD_BIT(shard)
                             : 0;
        }
    } while (confirmed != shards && tc_condition_wait(&host->confirming, &host->lock, deadline_ms));
    pthread_mutex_unlock(&host->lock);
    return confirmed;
}

/* The waiter of all one request's proposals. */
typedef struct {
    pthread_cond_t settled;
    tc_shard_set pending, stored;
} proposals;

void tc_host_settle(tc_replica_host *slot, void *waiter, bool stored)
{
    proposals *w = waiter;
    tc_shard_set bit = TC_SHARD_BIT(((tc_replica_slot *)slot)->shard);
    w->pending &= ~bit;
    w->stored |= stored ? bit : 0;
    if (w->pending == 0) {
        pthread_cond_signal(&w->settled);
    }
}

/* Gives each shard that the batch touches its part. A part that cannot be had stays NULL. */
static tc_shard_set split(tc_bytes batch, tc_blob *parts[TC_SHARDS])
{
    tc_buf gathered[TC_SHARDS] = {0};
    tc_shard_set shards = 0;
    tc_cursor in = tc_cursor_over(batch);
    for (tc_op op; tc_batch_next(&in, &op);) {
        unsigned shard = op.key.data[0] / TC_SHARD_SLOTS;
        tc_buf_put(&gathered[shard], op.encoded);
        shards |= TC_SHARD_BIT(shard);
    }
    TC_EACH_SHARD (shard, shards) {
        if (gathered[shard].failed ||
            tc_blob_new(tc_buf_view(&gathered[shard]), &parts[shard]) != TC_OK) {
            parts[shard] = NULL;
        }
        tc_buf_free(&gathered[shard]);
    }
    return shards;
}

static tc_status propose(tc_host *host, unsigned shard, uint64_t term, tc_blob *part,
                         bool frees_space, proposals *w)
{
    if (part == NULL || !host->online) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, TC_NOT_SERVED);
    }
    if (part->len > TC_MAX_BATCH_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "a request writes more than %zu bytes to one shard",
                       TC_MAX_BATCH_BYTES);
    }
    w->pending |= TC_SHARD_BIT(shard);
    tc_status status = tc_replica_propose(host->replicas[shard], term, part, frees_space, w);
    w->pending &= status == TC_OK ? TC_ALL_SHARDS : ~TC_SHARD_BIT(shard);
    return status;
}

static tc_shard_set replicate(tc_gate *gate, const tc_terms *terms, tc_bytes batch,
                              bool frees_space, tc_arena *arena, tc_outcome failures[TC_SHARDS])
{
    tc_host *host = (tc_host *)gate;
    tc_blob *parts[TC_SHARDS] = {0};
    tc_shard_set shards = split(batch, parts);
    int64_t began_us = tc_metrics_now_us();
    proposals w = {.settled = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&host->lock);
    TC_EACH_SHARD (shard, shards) {
        failures[shard] = (tc_outcome){TC_ERR_UNAVAILABLE, "the shard's primary stepped down"};
        tc_status status = propose(host, shard, terms->of[shard], parts[shard], frees_space, &w);
        tc_bytes message = tc_bytes_text(tc_last_error());
        if (status != TC_OK && tc_arena_keep(arena, &message) == TC_OK) {
            failures[shard] = (tc_outcome){status, (const char *)message.data};
        }
    }
    /* A replica that cannot commit steps down before long, which settles its proposals. */
    while (w.pending != 0) {
        pthread_cond_wait(&w.settled, &host->lock);
    }
    pthread_mutex_unlock(&host->lock);
    pthread_cond_destroy(&w.settled);
    TC_EACH_SHARD (shard, shards) {
        failures[shard] = tc_shards_have(w.stored, shard) ? (tc_outcome){0} : failures[shard];
        tc_blob_release(parts[shard]);
    }
    if (w.stored != 0) {
        tc_histogram_record(&host->commit_time, tc_metrics_now_us() - began_us);
    }
    return w.stored;
}

static bool has_sound_copy(tc_gate *gate, unsigned shard)
{
    tc_host *host = (tc_host *)gate;
    pthread_mutex_lock(&host->lock);
    bool has = tc_cluster_map_has_sound_copy(&host->cluster_map, shard, host->self);
    pthread_mutex_unlock(&host->lock);
    return has;
}

tc_gate tc_host_gate_interface(void)
{
    return (tc_gate){get_terms, confirm, replicate, has_sound_copy};
}
