/* db_open: opens a database only if it holds all that it has acknowledged. */
#include "base/file.h"
#include "storage/db_internal.h"
#include "storage/directory.h"
#include "storage/log_check.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_CHANGES_BYTES = 256
};

const char *const tc_db_family_names[TC_FAMILY_COUNT] = {"default", "index", "records", "chunks",
                                                         "local"};

/* - Recovery stops at the first damaged record, and the watermark tells whether that loses
 * anything. The manifest lists the earlier logs, so that none can go missing unnoticed.
 * - The store recovers from a full disk by reopening, and reads the free space to decide when,
 *   so RocksDB neither retries nor reserves space of its own accord.
 * - Its own log gets nothing after opening: with assertions on, as Debian builds it, RocksDB 7.8
 *   aborts at the next line once a line could not be written.
 * - Nearly every byte is ciphertext, which does not compress. */
static const char settings[] =
    "wal_recovery_mode=kPointInTimeRecovery;track_and_verify_wals_in_manifest=true;"
    "max_bgerror_resume_count=0;allow_fallocate=false;"
    "compression=kNoCompression;level_compaction_dynamic_level_bytes=true;"
    "write_buffer_size=33554432;max_write_buffer_number=3;db_write_buffer_size=100663296;"
    "memtable_whole_key_filtering=true;memtable_prefix_bloom_size_ratio=0.02;"
    "max_total_wal_size=100663296;max_background_jobs=3;max_open_files=512;"
    "info_log_level=HEADER_LEVEL;keep_log_file_num=3;max_log_file_size=1048576;"
    "stats_dump_period_sec=0";

bool tc_db_error_is_damage(const char *error)
{
    return error != NULL &&
           (strncmp(error, "IO error", strlen("IO error")) != 0 ||
            strstr(error, "No such file") != NULL || strstr(error, "Input/output error") != NULL);
}

tc_status tc_db_take_error(char *error)
{
    if (error == NULL) {
        return TC_OK;
    }
    bool full = strstr(error, "No space left") != NULL || strstr(error, "File too large") != NULL ||
                strstr(error, "quota exceeded") != NULL;
    bool locked = strstr(error, "While lock file") != NULL;
    tc_status status =
        locked ? TC_FAIL(TC_ERR_IO, "another server is using the data directory (%s)", error)
        : full ? TC_FAIL(TC_ERR_NO_SPACE, "the server's disk is full (%s)", error)
               : TC_FAIL(TC_ERR_IO, "the database failed: %s", error);
    rocksdb_free(error);
    return status;
}

tc_status tc_db_make_options(const tc_db *db, const char *changes, rocksdb_options_t **options)
{
    rocksdb_options_t *base = rocksdb_options_create();
    rocksdb_block_based_table_options_t *table = rocksdb_block_based_options_create();
    rocksdb_block_based_options_set_block_cache(table, db->cache);
    rocksdb_block_based_options_set_filter_policy(table,
                                                  rocksdb_filterpolicy_create_bloom_full(10));
    rocksdb_block_based_options_set_cache_index_and_filter_blocks(table, 1);
    rocksdb_block_based_options_set_pin_l0_filter_and_index_blocks_in_cache(table, 1);
    /* In pieces, so that a small cache is not emptied by one file's whole index or filter. */
    rocksdb_block_based_options_set_index_type(
        table, rocksdb_block_based_table_index_type_two_level_index_search);
    rocksdb_block_based_options_set_partition_filters(table, 1);
    rocksdb_block_based_options_set_pin_top_level_index_and_filter(table, 1);
    rocksdb_options_set_block_based_table_factory(base, table);
    char *error = NULL;
    char all[sizeof settings + MAX_CHANGES_BYTES];
    snprintf(all, sizeof all, "%s;%s", settings, changes);
    *options = rocksdb_options_create();
    rocksdb_get_options_from_string(base, all, *options, &error);
    rocksdb_block_based_options_destroy(table);
    rocksdb_options_destroy(base);
    return tc_db_take_error(error);
}

tc_status tc_db_new(const char *path, size_t block_cache_bytes, tc_damage *damage, tc_db **db)
{
    TC_TRY(TC_NEW(*db, 1));
    **db = (tc_db){.synced = rocksdb_writeoptions_create(),
                   .cache = rocksdb_cache_create_lru(block_cache_bytes),
                   .cache_bytes = block_cache_bytes,
                   .damage = damage,
                   .lock = -1};
    rocksdb_writeoptions_set_sync((*db)->synced, 1);
    return tc_text_copy(tc_bytes_text(path), &(*db)->path);
}

static tc_status open_rocks(tc_db *db, const char *folder, rocksdb_options_t *options,
                            bool read_only)
{
    rocksdb_options_t *uncompacted = rocksdb_options_create_copy(options);
    const rocksdb_options_t *each[TC_FAMILY_COUNT];
    rocksdb_options_set_disable_auto_compactions(uncompacted, 1);
    for (size_t i = 0; i < TC_FAMILY_COUNT; i++) {
        each[i] = db->damage->families >> i & 1 ? uncompacted : options;
    }
    char *error = NULL;
    db->rocks = read_only
                    ? rocksdb_open_for_read_only_column_families(options, folder, TC_FAMILY_COUNT,
                                                                 tc_db_family_names, each,
                                                                 db->families, 0, &error)
                    : rocksdb_open_column_families(options, folder, TC_FAMILY_COUNT,
                                                   tc_db_family_names, each, db->families, &error);
    rocksdb_options_destroy(uncompacted);
    if (!tc_db_error_is_damage(error)) {
        return tc_db_take_error(error);
    }
    tc_status status =
        TC_FAIL_DAMAGED("%s%s",
                        strstr(error, "WAL") != NULL
                            ? "acknowledged writes are lost: a log (*.log) is missing or damaged: "
                            : "",
                        error);
    rocksdb_free(error);
    return status;
}

tc_status tc_db_attach(tc_db *db, const char *folder, const char *changes, bool read_only)
{
    rocksdb_options_t *options;
    tc_status status = tc_db_make_options(db, changes, &options);
    TC_THEN(status, open_rocks(db, folder, options, read_only));
    rocksdb_options_destroy(options);
    return status;
}

void tc_db_detach(tc_db *db)
{
    if (db->rocks != NULL) {
        for (size_t i = 0; i < TC_FAMILY_COUNT; i++) {
            rocksdb_column_family_handle_destroy(db->families[i]);
        }
        rocksdb_close(db->rocks);
        db->rocks = NULL;
    }
}

/* Opening for writing drops what it cannot recover, and deletes the files that it does not know. */
static tc_status check_whole(tc_db *db, const tc_database_files *files, const tc_watermark *mark,
                             const char *recovery)
{
    TC_TRY(tc_watermark_check_manifest(db->path, mark));
    TC_TRY(tc_log_check(db->path, &files->logs, mark->sequence));
    TC_TRY(tc_db_attach(db, db->path, recovery, true));
    tc_status status =
        tc_watermark_check_sequence(mark, rocksdb_get_latest_sequence_number(db->rocks));
    tc_db_detach(db);
    return status;
}

static tc_status open_checked(tc_db *db, const tc_database_files *files)
{
    tc_watermark mark;
    tc_status found = tc_watermark_read(db->path, &mark);
    TC_TRY(found == TC_ERR_NOT_FOUND || found == TC_ERR_VERIFY ? TC_OK : found);
    db->damage->suspects |= mark.damaged_shards;
    tc_damage_distrust(db->damage, mark.distrusted_shards);
    /* Without a watermark, only the very last record can be taken for one that was interrupted. */
    const char *changes = found == TC_OK ? "" : "wal_recovery_mode=kTolerateCorruptedTailRecords";
    if (files->has_data || mark.sequence > 0) {
        db->lacked_watermark = found != TC_OK;
        TC_TRY(check_whole(db, files, &mark, changes));
    } else {
        changes = "create_if_missing=true;create_missing_column_families=true";
    }
    TC_TRY(tc_directory_raise_format(db->path));
    TC_TRY(tc_db_attach(db, db->path, changes, false));
    TC_TRY(tc_watermark_open(db->path, rocksdb_get_latest_sequence_number(db->rocks), db->damage,
                             &db->watermark));
    db->is_writable = true;
    return TC_OK;
}

tc_status tc_db_open(const char *path, size_t block_cache_bytes, tc_damage *damage, tc_db **db)
{
    tc_database_files files = {0};
    tc_status status = tc_db_new(path, block_cache_bytes, damage, db);
    TC_THEN(status, tc_directory_claim(path, &(*db)->lock));
    TC_THEN(status, tc_directory_list(path, &files));
    TC_THEN(status, open_checked(*db, &files));
    tc_database_files_free(&files);
    if (status != TC_OK) {
        tc_db_close(*db);
        *db = NULL;
    }
    return tc_is_damage(status)
               ? TC_FAIL_DAMAGED("%s is damaged, and was left as it is: %s", path, tc_last_error())
               : status;
}

bool tc_db_lacked_watermark(const tc_db *db)
{
    return db->lacked_watermark;
}

void tc_db_raise_watermark(tc_db *db)
{
    if (db->is_writable) {
        tc_watermark_raise(&db->watermark, rocksdb_get_latest_sequence_number(db->rocks),
                           db->damage);
    }
}

void tc_db_close(tc_db *db)
{
    if (db == NULL) {
        return;
    }
    tc_db_raise_watermark(db);
    tc_db_detach(db);
    tc_watermark_close(&db->watermark);
    if (db->lock >= 0) {
        close(db->lock);
    }
    rocksdb_cache_destroy(db->cache);
    rocksdb_writeoptions_destroy(db->synced);
    free(db->path);
    free(db);
}

/* ---- Checking an open one ---- */

static tc_status check_tables(const tc_db *db)
{
    const rocksdb_livefiles_t *files = rocksdb_livefiles(db->rocks);
    tc_status status = TC_OK;
    for (int i = 0; i < rocksdb_livefiles_count(files) && status == TC_OK; i++) {
        const char *name = rocksdb_livefiles_name(files, i) + 1; /* after a slash */
        tc_path path = tc_path_in(db->path, "%s", name);
        struct stat file;
        if (stat(path.text, &file) == 0 ? (size_t)file.st_size != rocksdb_livefiles_size(files, i)
                                        : errno == ENOENT) {
            status = TC_FAIL_DAMAGED("the file %s is missing, or has the wrong size", name);
        }
    }
    rocksdb_livefiles_destroy(files);
    return status;
}

static tc_status check_files(tc_db *db)
{
    tc_watermark mark = tc_watermark_present(&db->watermark);
    TC_TRY(tc_directory_check_format(db->path));
    TC_TRY(tc_watermark_check_manifest(db->path, &mark));
    return check_tables(db);
}

void tc_db_check_files(tc_db *db)
{
    char first[TC_ERROR_BYTES];
    if (!tc_is_damage(check_files(db))) {
        return;
    }
    /* A file may just have been replaced, and then it is not missed twice. */
    snprintf(first, sizeof first, "%s", tc_last_error());
    if (tc_is_damage(check_files(db)) && strcmp(first, tc_last_error()) == 0) {
        tc_damage_note(db->damage, 0, first);
    }
}

void tc_db_empty_cache(tc_db *db)
{
    rocksdb_cache_set_capacity(db->cache, 0);
    rocksdb_cache_set_capacity(db->cache, db->cache_bytes);
}
