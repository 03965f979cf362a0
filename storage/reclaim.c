#include "storage/reclaim.h"

#include "storage/shard.h"

/* Half of one of RocksDB's files. Streams that are nearer than this usually share a file, and a
 * gap this long costs less to rewrite than the file that a second compaction would. */
enum {
    MAX_JOINED_GAP_BYTES = 32 << 20
};

/* NULL if nothing can be compacted now. Otherwise call tc_store_leave. */
static tc_db *enter_flushed(tc_store *store)
{
    tc_db *db;
    tc_cache *cache;
    if (tc_store_enter(store, &db, &cache) != TC_OK) {
        return NULL;
    }
    if (tc_db_flush(db) != TC_OK) {
        tc_store_leave(store);
        return NULL;
    }
    return db;
}

static int compare_ids(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(tc_stream_id));
}

static void compact_kind(tc_db *db, tc_key_kind kind, const tc_stream_id *sorted, size_t count)
{
    tc_key from = tc_key_stream(kind, &sorted[0]), to = tc_key_after(from);
    for (size_t i = 1; i < count; i++) {
        tc_key next = tc_key_stream(kind, &sorted[i]);
        if (!TC_SAME(sorted[i], sorted[i - 1]) &&
            tc_db_approximate_bytes(db, to, next) > MAX_JOINED_GAP_BYTES) {
            tc_db_compact(db, from, to);
            from = next;
        }
        to = tc_key_after(next);
    }
    tc_db_compact(db, from, to);
}

void tc_reclaim_streams(tc_store *store, tc_stream_id *streams, size_t count, bool only_chunks)
{
    static const tc_key_kind kinds[] = {TC_KIND_CHUNK, TC_KIND_RECORD, TC_KIND_NODE, TC_KIND_PIECE};
    tc_db *db = count > 0 ? enter_flushed(store) : NULL;
    if (db == NULL) {
        return;
    }
    qsort(streams, count, sizeof *streams, compare_ids);
    for (size_t i = 0; i < (only_chunks ? 1 : TC_COUNT(kinds)); i++) {
        compact_kind(db, kinds[i], streams, count);
    }
    tc_store_leave(store);
}

void tc_reclaim_shard(tc_store *store, unsigned shard)
{
    tc_db *db = enter_flushed(store);
    if (db == NULL) {
        return;
    }
    for (tc_family family = 0; family < TC_LOCAL; family++) {
        tc_key_range keys = tc_shard_keys(shard, family);
        tc_db_compact(db, keys.from, keys.to);
    }
    tc_store_leave(store);
}
