/* db: reads, writes and compactions. */
#include "storage/db_internal.h"

/* Range deletes slow down later reads, so short ranges are deleted key by key. */
enum {
    MAX_POINT_DELETES = TC_MAX_TAIL_SEGMENTS,
    WORTH_A_COMPACTION_BYTES = 128 << 10
};

/* A compaction that met the damage would stop all writes. */
static void stop_compacting(tc_db *db, unsigned families)
{
    static const char *const key = "disable_auto_compactions", *const value = "true";
    families &= ~atomic_fetch_or(&db->damage->families, families);
    for (size_t i = 0; i < TC_FAMILY_COUNT && db->is_writable; i++) {
        char *error = NULL;
        if (families >> i & 1) {
            rocksdb_set_options_cf(db->rocks, db->families[i], 1, &key, &value, &error);
            rocksdb_free(error);
        }
    }
}

static bool may_compact(const tc_db *db, size_t family)
{
    return (db->damage->families >> family & 1) == 0;
}

tc_status tc_db_take_read_error(tc_db *db, const tc_key *key, char *error)
{
    if (!tc_db_error_is_damage(error)) {
        /* Clients take TC_ERR_IO for damage, and this may pass, as a want of descriptors does. */
        return tc_db_take_error(error) == TC_OK ? TC_OK : TC_ERR_UNAVAILABLE;
    }
    tc_damage_note(db->damage,
                   key->family == TC_LOCAL ? TC_ALL_SHARDS
                                           : TC_SHARD_BIT(key->bytes[0] / TC_SHARD_SLOTS),
                   error);
    stop_compacting(db, 1U << key->family);
    rocksdb_free(error);
    return TC_FAIL_DAMAGED("the data is damaged on the server's disk");
}

/* The bit of the family whose file a message names; all of them if it names none. */
static unsigned families_named(tc_db *db, const char *error)
{
    const rocksdb_livefiles_t *files = rocksdb_livefiles(db->rocks);
    unsigned families = 0;
    for (int i = 0; i < rocksdb_livefiles_count(files); i++) {
        for (size_t family = 0;
             family < TC_FAMILY_COUNT && strstr(error, rocksdb_livefiles_name(files, i)) != NULL;
             family++) {
            families |= (unsigned)(strcmp(rocksdb_livefiles_column_family_name(files, i),
                                          tc_db_family_names[family]) == 0)
                        << family;
        }
    }
    rocksdb_livefiles_destroy(files);
    return families != 0 ? families : (1U << TC_FAMILY_COUNT) - 1;
}

/* A write reads nothing, so it is a compaction that has met any damage. */
static tc_status take_write_error(tc_db *db, char *error)
{
    if (!tc_db_error_is_damage(error) ||
        (strstr(error, "Corruption") == NULL && strstr(error, ".sst") == NULL)) {
        return tc_db_take_error(error);
    }
    db->damage->families |= families_named(db, error);
    db->damage->suspects = TC_ALL_SHARDS;
    tc_damage_note(db->damage, 0, error);
    rocksdb_free(error);
    return TC_FAIL(TC_ERR_UNAVAILABLE, "the server has met a damaged file; try again");
}

tc_status tc_db_view_open(tc_db *db, tc_db_view **view)
{
    TC_TRY(TC_NEW(*view, 1));
    **view = (tc_db_view){db, rocksdb_create_snapshot(db->rocks),
                          .options = rocksdb_readoptions_create()};
    rocksdb_readoptions_set_snapshot((*view)->options, (*view)->snapshot);
    return TC_OK;
}

void tc_db_view_set_bulk(tc_db_view *view, bool skips_damage)
{
    view->is_bulk = true;
    view->skips_damage = skips_damage;
}

unsigned tc_db_view_take_skipped(tc_db_view *view)
{
    unsigned families = view->skipped_families;
    view->skipped_families = 0;
    return families;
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
        return error != NULL ? tc_db_take_read_error(view->db, key, error) : TC_ERR_NOT_FOUND;
    }
    size_t len;
    const char *data = rocksdb_pinnableslice_value(found, &len);
    tc_buf_put(value, tc_bytes_at(data, len));
    rocksdb_pinnableslice_destroy(found);
    return tc_buf_status(value);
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
    tc_status status = tc_db_scan_close(&scan, TC_OK);
    if (!tc_is_damage(status)) {
        return status;
    }
    tc_batch_add(batch, &(tc_op){TC_OP_DELETE_RANGE, from.family, tc_key_view(&from),
                                 .value = tc_key_view(&to)});
    return TC_OK;
}

uint64_t tc_db_approximate_bytes(tc_db *db, tc_key from, tc_key to)
{
    const char *start = (const char *)from.bytes, *limit = (const char *)to.bytes;
    size_t start_len = from.len, limit_len = to.len;
    uint64_t bytes = 0;
    char *error = NULL;
    rocksdb_approximate_sizes_cf(db->rocks, db->families[from.family], 1, &start, &start_len,
                                 &limit, &limit_len, &bytes, &error);
    return tc_db_take_error(error) == TC_OK ? bytes : 0;
}

void tc_db_compact(tc_db *db, tc_key from, tc_key to)
{
    if (!may_compact(db, from.family)) {
        return;
    }
    rocksdb_compactoptions_t *options = rocksdb_compactoptions_create();
    rocksdb_compactoptions_set_bottommost_level_compaction(options, 2); /* kForce */
    rocksdb_compact_range_cf_opt(db->rocks, db->families[from.family], options,
                                 (const char *)from.bytes, from.len, (const char *)to.bytes,
                                 to.len);
    rocksdb_compactoptions_destroy(options);
    tc_db_raise_watermark(db);
}

tc_status tc_db_flush(tc_db *db)
{
    rocksdb_flushoptions_t *options = rocksdb_flushoptions_create();
    char *error = NULL;
    for (size_t i = 0; i < TC_FAMILY_COUNT && error == NULL; i++) {
        rocksdb_flush_cf(db->rocks, options, db->families[i], &error);
    }
    rocksdb_flushoptions_destroy(options);
    tc_db_raise_watermark(db);
    return tc_db_take_error(error);
}

void tc_db_compact_small(tc_db *db, uint64_t most_bytes)
{
    rocksdb_compactoptions_t *options = rocksdb_compactoptions_create();
    for (size_t i = 0; i < TC_FAMILY_COUNT; i++) {
        uint64_t bytes;
        if (may_compact(db, i) &&
            rocksdb_property_int_cf(db->rocks, db->families[i], "rocksdb.live-sst-files-size",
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
        status = take_write_error(db, error);
    }
    if (status == TC_OK) {
        tc_db_raise_watermark(db);
    }
    rocksdb_writebatch_destroy(writes);
    return status;
}
