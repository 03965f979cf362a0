#include "server/frontend/key_cache.h"

#include "base/clock.h"
#include "base/map.h"

#include <stdio.h>

typedef struct {
    tc_sink sink;
    tc_key_standing *standing;
    tc_status outcome;
} reading;

static tc_status take_item(tc_sink *sink, const tc_item *item)
{
    reading *r = (reading *)sink;
    tc_key_standing *standing = r->standing;
    tc_key_log log;
    if (item->kind == TC_ITEM_END && item->end.status != TC_OK) {
        char message[TC_ERROR_BYTES];
        snprintf(message, sizeof message, "%s", item->end.message);
        r->outcome = TC_FAIL(item->end.status, "%s", message);
    }
    tc_status status = item->kind == TC_ITEM_HEAD ? tc_key_log_read(item->head.definition, &log)
                                                  : TC_ERR_NOT_FOUND;
    if (status == TC_ERR_FORMAT) {
        r->outcome = status; /* the first key may have been replaced */
    } else if (status == TC_OK && TC_SAME(log.id, standing->id)) {
        standing->has_log = true;
        standing->is_group = log.is_group;
        standing->has_caller = tc_key_log_member(&log, &standing->caller) != NULL;
        standing->key_number = log.key_number;
        standing->key = *tc_key_log_newest(&log);
        standing->administrator = log.administrator;
    }
    return TC_OK;
}

static tc_status read_log(tc_backend *backend, bool tries_once, tc_key_standing *standing)
{
    reading r = {{take_item}, standing, TC_OK};
    tc_session *session;
    TC_TRY(backend->open_session(backend, &standing->caller, &session));
    session->tries_once = tries_once;
    tc_status status =
        session->read(session, &(tc_read){.stream = tc_key_log_place(&standing->id)}, 1, &r.sink);
    session->close(session);
    return TC_THEN(status, r.outcome == TC_ERR_NOT_FOUND ? TC_OK : r.outcome);
}

tc_status tc_key_cache_find(tc_key_cache *cache, const tc_public_key *id,
                            const tc_public_key *caller, bool afresh, tc_key_standing *standing)
{
    const tc_public_key pair[] = {*id, *caller};
    tc_key_standing *slot = &cache->slots[tc_map_hash(TC_BYTES_OF(pair)) % TC_KEY_CACHE_SLOTS];
    int64_t now_ms = tc_clock_monotonic_ms();
    pthread_mutex_lock(&cache->lock);
    tc_key_standing last = *slot;
    int64_t fresh_after_ms = TC_MAX(cache->changed_ms, now_ms - TC_KEY_LOG_FRESH_MS);
    pthread_mutex_unlock(&cache->lock);
    bool is_known = last.read_ms != 0 && TC_SAME(last.id, *id) && TC_SAME(last.caller, *caller);
    if (is_known && !afresh && last.read_ms > fresh_after_ms) {
        *standing = last;
        return TC_OK;
    }
    *standing = (tc_key_standing){*id, *caller, now_ms, .key = *id};
    tc_status status = read_log(cache->backend, is_known && !last.has_log && !afresh, standing);
    if (status == TC_ERR_FORMAT ||
        (status != TC_OK && (is_known ? last.has_log : status != TC_ERR_IO))) {
        return status;
    }
    /* The wait for a shard that is down should not begin again at once. */
    standing->read_ms = status == TC_OK ? now_ms : tc_clock_monotonic_ms();
    pthread_mutex_lock(&cache->lock);
    *slot = *standing;
    pthread_mutex_unlock(&cache->lock);
    return TC_OK;
}

void tc_key_cache_note_change(tc_key_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    cache->changed_ms = tc_clock_monotonic_ms();
    pthread_mutex_unlock(&cache->lock);
}
