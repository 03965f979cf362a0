/* db: the one adapter over RocksDB. */
#ifndef TC_STORAGE_DB_H
#define TC_STORAGE_DB_H

#include "storage/batch.h"
#include "storage/damage.h"

typedef struct tc_db tc_db;
typedef struct tc_db_view tc_db_view;

/* Creates the database if the directory has none. If acknowledged writes may be missing, it fails
 * as tc_is_damage tells, and changes no file. Later it notes in `damage` what it finds. */
TC_MUST_CHECK tc_status tc_db_open(const char *path, size_t block_cache_bytes, tc_damage *damage,
                                   tc_db **db);
void tc_db_close(tc_db *db);

/* Opens for reading as much as can be had, and changes no file there. It works in the folder
 * `scratch`, which it replaces. `notes` gets a line for each loss that the keys may not show. */
TC_MUST_CHECK tc_status tc_db_open_damaged(const char *path, const char *scratch, tc_damage *damage,
                                           tc_buf *notes, tc_db **db);

/* Whether it was opened without a sound watermark, so that a log's lost end would not show. */
bool tc_db_lacked_watermark(const tc_db *db);

/* Records what has been written, flushed and found damaged since the last write. */
void tc_db_raise_watermark(tc_db *db);

/* Notes as damage any file that is gone or cut short, and so would stop the next opening. */
void tc_db_check_files(tc_db *db);

/* So that later reads come from the files. */
void tc_db_empty_cache(tc_db *db);

/* A view sees the database as it was when the view was opened. */
TC_MUST_CHECK tc_status tc_db_view_open(tc_db *db, tc_db_view **view);
void tc_db_view_close(tc_db_view *view);

/* For scans of everything, which then leave the cache as it is. They may pass over the keys that
 * cannot be read. An older value of such a key never shows in its place. */
void tc_db_view_set_bulk(tc_db_view *view, bool skips_damage);

/* A bit for each family in which they have done so since the last call. */
unsigned tc_db_view_take_skipped(tc_db_view *view);

/* Replaces the buffer's contents. TC_ERR_NOT_FOUND, without a message, if there is no such key. */
TC_MUST_CHECK tc_status tc_db_get(tc_db_view *view, const tc_key *key, tc_buf *value);

/* Steps through the keys in [from, to). It must not move while open. */
typedef struct {
    tc_bytes key, value; /* after tc_db_scan_next, until the next */
    tc_db_view *view;
    tc_key end, bound; /* the iterator's, which is earlier while it finishes a stream near damage */
    tc_key reached;    /* the last key, or the place from which it is to go on */
    bool is_at_key, has_ended;
    struct rocksdb_iterator_t *iterator;
    struct rocksdb_readoptions_t *options;
} tc_db_scan;

void tc_db_scan_open(tc_db_view *view, tc_key from, tc_key to, tc_db_scan *scan);
bool tc_db_scan_next(tc_db_scan *scan);

/* Returns `status`, or if that is TC_OK any error that ended the scan early. */
TC_MUST_CHECK tc_status tc_db_scan_close(tc_db_scan *scan, tc_status status);

/* Adds the deletion of the keys in [from, to) that the view sees, or cannot read. */
TC_MUST_CHECK tc_status tc_db_delete_range(tc_batch *batch, tc_db_view *view, tc_key from,
                                           tc_key to);

/* Applies batches atomically, and returns once they are on disk. Concurrent writes share an fsync.
 * After a failure the database must be reopened. */
TC_MUST_CHECK tc_status tc_db_write(tc_db *db, const tc_bytes *batches, size_t count);

/* About how many bytes of its files lie in [from, to). It reads no data. 0 if that is unknown. */
uint64_t tc_db_approximate_bytes(tc_db *db, tc_key from, tc_key to);

/* Rewrites the files that hold keys in [from, to), dropping what has been deleted. Slow. */
void tc_db_compact(tc_db *db, tc_key from, tc_key to);

/* Writes out what is only in memory, so that the log can go. */
TC_MUST_CHECK tc_status tc_db_flush(tc_db *db);

/* For a value that cannot be one that was stored. */
#define TC_DAMAGED(what) TC_FAIL(TC_ERR_IO, "the database is damaged: bad %s", what)

/* Drops what was replaced or deleted from each column family that is no larger than this, and not
 * tiny. */
void tc_db_compact_small(tc_db *db, uint64_t most_bytes);

#endif
