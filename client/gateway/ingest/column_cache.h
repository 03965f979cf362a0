/* column_cache: where the points of each name went last time. A live source sends the same names
 * again and again, and a point then costs one comparison, with no lock and no search.
 *
 * It belongs to one thread and one tc_writer. Clear it when that is freed, and when the stream
 * cache has dropped a handle. */
#ifndef TC_CLIENT_GATEWAY_INGEST_COLUMN_CACHE_H
#define TC_CLIENT_GATEWAY_INGEST_COLUMN_CACHE_H

#include "client/gateway/core/stream_cache.h"
#include "client/gateway/ingest/write_batch.h"

typedef struct {
    tc_stream *stream;
    tc_column *column; /* the one that was last asked for, or NULL */
    size_t column_name;
} tc_cached_stream;

/* Zeroed, it is empty. */
typedef struct {
    tc_map stream_names, column_names;
    TC_VEC(tc_cached_stream) streams;
    size_t last;
} tc_column_cache;

void tc_column_cache_clear(tc_column_cache *cache);

/* Gives each name's place in `cache->streams`, or TC_MAP_MISSING where it can have no stream. New
 * names go to tc_stream_cache_provide, which fills `why` and `damaged`. */
TC_MUST_CHECK tc_status tc_column_cache_provide(tc_column_cache *cache, tc_stream_cache *source,
                                                const tc_map *names, size_t *places, tc_buf *why,
                                                tc_map *damaged);

/* tc_writer_column, for a stream's place and the number of a name in `cache->column_names`. */
static inline tc_status tc_column_cache_column(tc_column_cache *cache, tc_writer *writer,
                                               size_t place, size_t name, tc_column **column)
{
    tc_cached_stream *known = &cache->streams.items[place];
    if (known->column == NULL || known->column_name != name) {
        const char *text = tc_map_text(&cache->column_names, name);
        known->column_name = name;
        TC_TRY(tc_writer_column(writer, known->stream,
                                text + (tc_write_batch_kind_of(text) != TC_BATCH_NUMBERS),
                                &known->column));
    }
    *column = known->column;
    return TC_OK;
}

#endif
