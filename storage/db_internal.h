/* db_internal: what the files that make up db.h share. */
#ifndef TC_STORAGE_DB_INTERNAL_H
#define TC_STORAGE_DB_INTERNAL_H

#include <rocksdb/c.h>

#include "storage/db.h"
#include "storage/watermark.h"

struct tc_db {
    rocksdb_t *rocks;
    rocksdb_column_family_handle_t *families[TC_FAMILY_COUNT];
    rocksdb_writeoptions_t *synced;
    rocksdb_cache_t *cache;
    size_t cache_bytes;
    tc_damage *damage;
    char *path;
    int lock;
    bool is_writable, lacked_watermark;
    tc_watermark_writer watermark;
};

struct tc_db_view {
    tc_db *db;
    const rocksdb_snapshot_t *snapshot;
    rocksdb_readoptions_t *options;
    bool is_bulk, skips_damage;
    unsigned skipped_families;
};

extern const char *const tc_db_family_names[TC_FAMILY_COUNT];

/* These take RocksDB's message, which may be NULL. The first says whether a failure to open or to
 * read shows damage. The second frees the message. */
bool tc_db_error_is_damage(const char *error);
TC_MUST_CHECK tc_status tc_db_take_error(char *error);

/* The same after a read at or after this key. It notes any damage. */
TC_MUST_CHECK tc_status tc_db_take_read_error(tc_db *db, const tc_key *key, char *error);

/* One that is not open yet, for tc_db_close. */
TC_MUST_CHECK tc_status tc_db_new(const char *path, size_t block_cache_bytes, tc_damage *damage,
                                  tc_db **db);

/* The usual ones, with `changes` in RocksDB's syntax. Destroy them also after a failure. */
TC_MUST_CHECK tc_status tc_db_make_options(const tc_db *db, const char *changes,
                                           rocksdb_options_t **options);

/* Opens RocksDB on a folder. Read-only, it changes no file. */
TC_MUST_CHECK tc_status tc_db_attach(tc_db *db, const char *folder, const char *changes,
                                     bool read_only);
void tc_db_detach(tc_db *db);

#endif
