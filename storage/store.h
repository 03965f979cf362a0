/* store: a data directory: its database, its index cache, and what happens when its disk fills.
 *
 * Writes are refused while the disk is nearly full, which leaves RocksDB room to work and keeps
 * reads going. If a write fails all the same RocksDB accepts no more, so the store reopens it once
 * there is room again. */
#ifndef TC_STORAGE_STORE_H
#define TC_STORAGE_STORE_H

#include "storage/cache.h"
#include "storage/usage_tracker.h"

typedef struct tc_store tc_store;

/* Half of `cache_bytes` goes to the index and half to RocksDB's blocks. */
TC_MUST_CHECK tc_status tc_store_open(const char *path, size_t cache_bytes, tc_store **store);
void tc_store_close(tc_store *store);

/* TC_OK if a write would be accepted. Reopens the database if that is due. */
TC_MUST_CHECK tc_status tc_store_check_writable(tc_store *store);

/* Whether a write has failed since the database was last opened. */
bool tc_store_has_failed(tc_store *store);

tc_usage_tracker *tc_store_usage_tracker(tc_store *store);
tc_damage *tc_store_damage(tc_store *store);
const char *tc_store_path(const tc_store *store);

/* The index's. It goes by versions, and a stream that has been purged starts those again. */
void tc_store_empty_cache(tc_store *store);

/* Whether commits pack history (history.h), as they do at first. Release 0.1.0 cannot read packs,
 * so a cluster turns that off while such a node may have a copy. */
void tc_store_set_packs_history(tc_store *store, bool packs);
bool tc_store_packs_history(const tc_store *store);

/* The rest is for code that uses the database itself. */

/* Keeps the database open until tc_store_leave. */
TC_MUST_CHECK tc_status tc_store_enter(tc_store *store, tc_db **db, tc_cache **cache);
void tc_store_leave(tc_store *store);

/* Reopens the database if a write has failed and there is room. The caller must not have entered.
 */
TC_MUST_CHECK tc_status tc_store_recover(tc_store *store);

/* As tc_db_write, for a caller that has entered. Batches may `use_reserve` if they free space. */
TC_MUST_CHECK tc_status tc_store_write(tc_store *store, const tc_bytes *batches, size_t count,
                                       bool use_reserve);

/* Streams share a fixed number of locks. Take several in rising order. */
enum {
    TC_STORE_LOCKS = 1 << 16
};
void tc_store_lock(tc_store *store, const uint16_t *locks, size_t count);
void tc_store_unlock(tc_store *store, const uint16_t *locks, size_t count);

#endif
