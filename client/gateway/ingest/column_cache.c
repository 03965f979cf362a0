#include "client/gateway/ingest/column_cache.h"

void tc_column_cache_clear(tc_column_cache *cache)
{
    TC_EACH (known, &cache->streams) {
        tc_stream_close(known->stream);
    }
    TC_VEC_FREE(&cache->streams);
    tc_map_free(&cache->stream_names);
    tc_map_free(&cache->column_names);
}

static tc_status add(tc_column_cache *cache, tc_bytes name, tc_stream *stream, size_t *place)
{
    TC_TRY(TC_RESERVE(&cache->streams, 1));
    TC_TRY(tc_map_add(&cache->stream_names, name, place));
    if (*place == cache->streams.count) {
        cache->streams.items[cache->streams.count++] =
            (tc_cached_stream){.stream = tc_stream_retain(stream)};
    }
    return TC_OK;
}

tc_status tc_column_cache_provide(tc_column_cache *cache, tc_stream_cache *source,
                                  const tc_map *names, size_t *places, tc_buf *why, tc_map *damaged)
{
    TC_VEC(const char *) unknown = {0};
    tc_stream_set found = {0};
    tc_status status = TC_OK;
    for (size_t i = 0; i < names->keys.count; i++) {
        places[i] = tc_map_find_after(&cache->stream_names, names->keys.items[i], cache->last);
        if (places[i] != TC_MAP_MISSING) {
            cache->last = places[i];
        } else {
            TC_THEN(status, TC_PUSH(&unknown, tc_map_text(names, i)));
        }
    }
    if (unknown.count > 0) {
        TC_THEN(status, tc_stream_cache_provide(source, unknown.items, unknown.count, &found, why,
                                                damaged));
    }
    for (size_t i = 0, next = 0; next < found.count && status == TC_OK; i++) {
        tc_stream *stream = places[i] == TC_MAP_MISSING ? found.items[next++] : NULL;
        status = stream != NULL ? add(cache, names->keys.items[i], stream, &places[i]) : TC_OK;
    }
    TC_VEC_FREE(&unknown);
    tc_stream_set_free(&found);
    return status;
}
