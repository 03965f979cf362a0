#include "storage/db.h"

#include "base/file.h"
#include "base/format.h"

#include <rocksdb/c.h>

/* Range deletes slow down later reads, so short ranges are deleted key by key. */
enum {
    MAX_POINT_DELETES = TC_MAX_TAIL_SEGMENTS,
    WORTH_A_COMPACTION_BYTES = 128 << 10
};

#define MAX_FORMAT_BYTES 4096

static const char format_line[] = "timecrypt data 1\n";
static const char *const family_names[TC_FAMILY_COUNT] = {"default", "index", "records", "chunks",
                                                          "local"};

/* - Recovery stops at a damaged record unless it is the log's last, which was never acknowledged.
 * - The store recovers from a full disk by reopening, and reads the free space to decide when,
 *   so RocksDB neither retries nor reserves space of its own accord.
 * - Its own log gets nothing after opening: with assertions on, as Debian builds it, RocksDB 7.8
 *   aborts at the next line once a line could not be written.
 * - Nearly every byte is ciphertext, which does not compress. */
static const char settings[] =
    "create_if_missing=true;create_missing_column_families=true;"
    "wal_recovery_mode=kTolerateCorruptedTailRecords;"
    "max_bgerror_resume_count=0;allow_fallocate=false;"
    "compression=kNoCompression;level_compaction_dynamic_level_bytes=true;"
    "write_buffer_size=33554432;max_write_buffer_number=3;db_write_buffer_size=100663296;"
    "memtable_whole_key_filtering=true;memtable_prefix_bloom_size_ratio=0.02;"
    "max_total_wal_size=100663296;max_background_jobs=3;max_open_files=512;"
    "info_log_level=HEADER_LEVEL;keep_log_file_num=3;max_log_file_size=1048576;"
    "stats_dump_period_sec=0";

struct tc_db {
    rocksdb_t *rocks;
    rocksdb_column_family_handle_t *families[TC_FAMILY_COUNT];
    rocksdb_writeoptions_t *synced;
};

struct tc_db_view {
    tc_db *db;
    const rocksdb_snapshot_t *snapshot;
    rocksdb_readoptions_t *options;
};

static tc_status take_error(char *error)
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

static tc_status make_options(size_t block_cache_bytes, rocksdb_options_t *options)
{
    rocksdb_options_t *base = rocksdb_options_create();
    rocksdb_block_based_table_options_t *table = rocksdb_block_based_options_create();
    rocksdb_cache_t *cache = rocksdb_cache_create_lru(block_cache_bytes);
    rocksdb_block_based_options_set_block_cache(table, cache);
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
    rocksdb_get_options_from_string(base, settings, options, &error);
    rocksdb_cache_destroy(cache);
    rocksdb_block_based_options_destroy(table);
    rocksdb_options_destroy(base);
    return take_error(error);
}

/* It is a file, since opening a newer release's database would already change it. */
static tc_status check_format(const char *path)
{
    tc_buf file = {0}, text = {0};
    tc_buf_printf(&file, "%s/FORMAT", path);
    const char *name = tc_buf_text(&file);
    tc_status status = tc_buf_status(&file);
    TC_THEN(status, tc_file_read(name, MAX_FORMAT_BYTES, &text));
    tc_cursor in = tc_cursor_over(tc_buf_view(&text));
    if (status == TC_ERR_NOT_FOUND) {
        status = tc_file_make_directory(path);
        TC_THEN(status, tc_file_write(name, tc_bytes_text(format_line), true));
    } else {
        TC_THEN(status, tc_format_read_line(&in, path, format_line));
        if (status == TC_OK && !tc_cursor_done(&in)) {
            status = tc_file_damaged(name);
        }
    }
    tc_buf_free(&file);
    tc_buf_free(&text);
    return status;
}

tc_status tc_db_open(const char *path, size_t block_cache_bytes, tc_db **db)
{
    TC_TRY(TC_NEW(*db, 1));
    (*db)->synced = rocksdb_writeoptions_create();
    rocksdb_writeoptions_set_sync((*db)->synced, 1);
    rocksdb_options_t *options = rocksdb_options_create();
    tc_status status = check_format(path);
    TC_THEN(status, make_options(block_cache_bytes, options));
    if (status == TC_OK) {
        const rocksdb_options_t *each[TC_FAMILY_COUNT] = {options, options, options, options,
                                                          options};
        char *error = NULL;
        (*db)->rocks = rocksdb_open_column_families(options, path, TC_FAMILY_COUNT, family_names,
                                                    each, (*db)->families, &error);
        status = take_error(error);
    }
    rocksdb_options_destroy(options);

    if (status != TC_OK) {
        tc_db_close(*db);
        *db = NULL;
    }
    return status;
}

void tc_db_close(tc_db *db)
{
    if (db == NULL) {
        return;
    }
    if (db->rocks != NULL) {
        for (size_t i = 0; i < TC_FAMILY_COUNT; i++) {
            rocksdb_column_family_handle_destroy(db->families[i]);
        }
        rocksdb_close(db->rocks);
    }
    rocksdb_writeoptions_destroy(db->synced);
    free(db);
}

tc_status tc_db_view_open(tc_db *db, tc_db_view **view)
{
    TC_TRY(TC_NEW(*view, 1));
    **view = (tc_db_view){db, rocksdb_create_snapshot(db->rocks), rocksdb_readoptions_create()};
    rocksdb_readoptions_set_snapshot((*view)->options, (*view)->snapshot);
    return TC_OK;
}

void tc_db_view_close(tc_db_view *view)
{
    if (view != NULL) {
        rocksdb_readoptions_destroy(view->options);
        rocksdb_release_snapshot(view->db->rocks, view->snapshot);
        free(view);
    }
}

tc_status tc_db_get(tc_db_view *view, const tc_key *key, tc_buf *value)
{
    char *error = NULL;
    rocksdb_pinnableslice_t *found =
        rocksdb_get_pinned_cf(view->db->rocks, view->options, view->db->families[key->family],
                              (const char *)key->bytes, key->len, &error);
    value->len = 0;
    if (found == NULL) {
        return error != NULL ? take_error(error) : TC_ERR_NOT_FOUND;
    }
    size_t len;
    const char *data = rocksdb_pinnableslice_value(found, &len);
    tc_buf_put(value, tc_bytes_at(data, len));
    rocksdb_pinnableslice_destroy(found);
    return tc_buf_status(value);
}

void tc_db_scan_open(tc_db_view *view, tc_key from, tc_key to, tc_db_scan *scan)
{
    *scan = (tc_db_scan){.end = to, .options = rocksdb_readoptions_create()};
    rocksdb_readoptions_set_snapshot(scan->options, view->snapshot);
    rocksdb_readoptions_set_iterate_upper_bound(scan->options, (const char *)scan->end.bytes,
                                                scan->end.len);
    scan->iterator =
        rocksdb_create_iterator_cf(view->db->rocks, scan->options, view->db->families[from.family]);
    rocksdb_iter_seek(scan->iterator, (const char *)from.bytes, from.len);
}

bool tc_db_scan_next(tc_db_scan *scan)
{
    if (scan->key.data != NULL && rocksdb_iter_valid(scan->iterator)) {
        rocksdb_iter_next(scan->iterator);
    }
    if (!rocksdb_iter_valid(scan->iterator)) {
        return false;
    }
    scan->key.data = (const uint8_t *)rocksdb_iter_key(scan->iterator, &scan->key.len);
    scan->value.data = (const uint8_t *)rocksdb_iter_value(scan->iterator, &scan->value.len);
    return true;
}

tc_status tc_db_scan_close(tc_db_scan *scan, tc_status status)
{
    char *error = NULL;
    if (status == TC_OK) {
        rocksdb_iter_get_error(scan->iterator, &error);
        status = take_error(error);
    }
    rocksdb_iter_destroy(scan->iterator);
    rocksdb_readoptions_destroy(scan->options);
    return status;
}

tc_status tc_db_delete_range(tc_batch *batch, tc_db_view *view, tc_key from, tc_key to)
{
    tc_db_scan scan;
    tc_db_scan_open(view, from, to, &scan);
    for (size_t count = 0; tc_db_scan_next(&scan); count++) {
        if (count == MAX_POINT_DELETES) {
            tc_batch_add(batch, &(tc_op){TC_OP_DELETE_RANGE, from.family, scan.key,
                                         .value = tc_key_view(&to)});
            break;
        }
        tc_batch_add(batch, &(tc_op){TC_OP_DELETE, from.family, .key = scan.key});
    }
    return tc_db_scan_close(&scan, TC_OK);
}

uint64_t tc_db_approximate_bytes(tc_db *db, tc_key from, tc_key to)
{
    const char *start = (const char *)from.bytes, *limit = (const char *)to.bytes;
    size_t start_len = from.len, limit_len = to.len;
    uint64_t bytes = 0;
    char *error = NULL;
    rocksdb_approximate_sizes_cf(db->rocks, db->families[from.family], 1, &start, &start_len,
                                 &limit, &limit_len, &bytes, &error);
    return take_error(error) == TC_OK ? bytes : 0;
}

void tc_db_compact(tc_db *db, tc_key from, tc_key to)
{
    rocksdb_compactoptions_t *options = rocksdb_compactoptions_create();
    rocksdb_compactoptions_set_bottommost_level_compaction(options, 2); /* kForce */
    rocksdb_compact_range_cf_opt(db->rocks, db->families[from.family], options,
                                 (const char *)from.bytes, from.len, (const char *)to.bytes,
                                 to.len);
    rocksdb_compactoptions_destroy(options);
}

tc_status tc_db_flush(tc_db *db)
{
    rocksdb_flushoptions_t *options = rocksdb_flushoptions_create();
    char *error = NULL;
    for (size_t i = 0; i < TC_FAMILY_COUNT && error == NULL; i++) {
        rocksdb_flush_cf(db->rocks, options, db->families[i], &error);
    }
    rocksdb_flushoptions_destroy(options);
    return take_error(error);
}

void tc_db_compact_small(tc_db *db, uint64_t most_bytes)
{
    rocksdb_compactoptions_t *options = rocksdb_compactoptions_create();
    for (size_t i = 0; i < TC_FAMILY_COUNT; i++) {
        uint64_t bytes;
        if (rocksdb_property_int_cf(db->rocks, db->families[i], "rocksdb.live-sst-files-size",
                                    &bytes) == 0 &&
            bytes >= WORTH_A_COMPACTION_BYTES && bytes <= most_bytes) {
            rocksdb_compact_range_cf_opt(db->rocks, db->families[i], options, NULL, 0, NULL, 0);
        }
    }
    rocksdb_compactoptions_destroy(options);
}

static tc_status translate(tc_db *db, tc_bytes batch, rocksdb_writebatch_t *writes)
{
    tc_cursor in = tc_cursor_over(batch);
    for (tc_op op; tc_batch_next(&in, &op);) {
        rocksdb_column_family_handle_t *family = db->families[op.family];
        const char *key = (const char *)op.key.data;
        const char *value = op.value.len > 0 ? (const char *)op.value.data : "";
        if (op.kind == TC_OP_PUT) {
            rocksdb_writebatch_put_cf(writes, family, key, op.key.len, value, op.value.len);
        } else if (op.kind == TC_OP_DELETE) {
            rocksdb_writebatch_delete_cf(writes, family, key, op.key.len);
        } else if (op.kind == TC_OP_DELETE_RANGE) {
            rocksdb_writebatch_delete_range_cf(writes, family, key, op.key.len, value,
                                               op.value.len);
        }
    }
    return tc_cursor_done(&in) ? TC_OK : TC_DAMAGED("batch");
}

tc_status tc_db_write(tc_db *db, const tc_bytes *batches, size_t count)
{
    rocksdb_writebatch_t *writes = rocksdb_writebatch_create();
    tc_status status = TC_OK;
    for (size_t i = 0; i < count; i++) {
        TC_THEN(status, translate(db, batches[i], writes));
    }
    if (status == TC_OK) {
        char *error = NULL;
        rocksdb_write(db->rocks, db->synced, writes, &error);
        status = take_error(error);
    }
    rocksdb_writebatch_destroy(writes);
    return status;
}
