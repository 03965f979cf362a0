/* db_salvage: opens as much as can be had of a damaged database, through links to its files. */
#include "base/file.h"
#include "storage/db_internal.h"
#include "storage/directory.h"
#include "storage/log_check.h"

#include <stdio.h>
#include <unistd.h>

/* Every table is opened at once, so that one which cannot be is not met halfway. */
#define OPEN_ALL "max_open_files=-1"

typedef struct {
    tc_db *db;
    char source[PATH_MAX];
    const char *scratch;
    tc_database_files files;
    tc_watermark mark;
    tc_buf *notes;
} opening;

static tc_status link_file(const opening *o, const tc_path *source)
{
    tc_path link = tc_path_in(o->scratch, "%s", strrchr(source->text, '/') + 1);
    return symlink(source->text, link.text) == 0 ? TC_OK : tc_file_error("link", link.text);
}

static tc_status link_data(const opening *o)
{
    TC_TRY(tc_directory_remove_tree(o->scratch));
    TC_TRY(tc_file_make_directory(o->scratch));
    TC_EACH (number, &o->files.logs) {
        tc_path path = tc_path_in(o->source, TC_LOG_NAME, *number);
        TC_TRY(link_file(o, &path));
    }
    TC_EACH (number, &o->files.tables) {
        tc_path path = tc_path_in(o->source, TC_TABLE_NAME, *number);
        TC_TRY(link_file(o, &path));
    }
    return TC_OK;
}

static tc_status open_by_manifest(opening *o)
{
    const tc_file_numbers *manifests = &o->files.manifests;
    uint64_t number;
    char current[64];
    if (manifests->count == 0) {
        return TC_FAIL_DAMAGED("there is no MANIFEST file");
    }
    if (manifests->count == 1 || tc_directory_current_manifest(o->source, &number) != TC_OK) {
        number = manifests->items[manifests->count - 1];
    }
    snprintf(current, sizeof current, TC_MANIFEST_NAME "\n", number);
    tc_path manifest = tc_path_in(o->source, TC_MANIFEST_NAME, number),
            named = tc_path_in(o->scratch, "CURRENT");
    TC_TRY(link_data(o));
    TC_TRY(link_file(o, &manifest));
    TC_TRY(tc_file_write(named.text, tc_bytes_text(current), true));
    TC_TRY(tc_watermark_check_manifest(o->scratch, &o->mark));
    return tc_db_attach(o->db, o->scratch, OPEN_ALL, true);
}

/* A repair learns the families from the tables, and drops what the logs have for any other. So each
 * gets a table, which deletes a key that no shard has. */
static tc_status add_seed_tables(opening *o)
{
    static const char key[] = {'\xff', '\xff'};
    const uint64_t first_number = UINT64_C(1) << 40;
    tc_path folder = tc_path_in(o->scratch, "seed");
    tc_database_files seeds = {0};
    char *error = NULL;
    TC_TRY(tc_db_attach(o->db, folder.text,
                        "create_if_missing=true;create_missing_column_families=true", false));
    for (size_t i = 0; i < TC_FAMILY_COUNT && error == NULL; i++) {
        rocksdb_delete_cf(o->db->rocks, o->db->synced, o->db->families[i], key, sizeof key, &error);
    }
    tc_status status = tc_db_take_error(error);
    TC_THEN(status, tc_db_flush(o->db));
    tc_db_detach(o->db);
    TC_THEN(status, tc_directory_list(folder.text, &seeds));
    TC_EACH (number, &seeds.tables) {
        tc_path from = tc_path_in(folder.text, TC_TABLE_NAME, *number),
                to = tc_path_in(o->scratch, TC_TABLE_NAME, first_number + *number);
        TC_THEN(status, rename(from.text, to.text) == 0 ? TC_OK : tc_file_error("move", from.text));
    }
    tc_database_files_free(&seeds);
    return status;
}

/* RocksDB makes a new manifest from the tables and the records that it can read. */
static tc_status open_by_repair(opening *o)
{
    rocksdb_options_t *options;
    char *error = NULL;
    TC_TRY(link_data(o));
    TC_TRY(add_seed_tables(o));
    tc_status status =
        tc_db_make_options(o->db, "track_and_verify_wals_in_manifest=false", &options);
    if (status == TC_OK) {
        rocksdb_repair_db(options, o->scratch, &error);
        status = tc_db_take_error(error);
    }
    rocksdb_options_destroy(options);
    TC_EACH (number, &o->files.tables) {
        tc_path link = tc_path_in(o->scratch, TC_TABLE_NAME, *number);
        if (access(link.text, F_OK) != 0) {
            tc_buf_printf(o->notes, "the file " TC_TABLE_NAME " cannot be read\n", *number);
        }
    }
    return TC_THEN(status, tc_db_attach(o->db, o->scratch, OPEN_ALL, true));
}

static tc_status note_if_damage(opening *o, tc_status status)
{
    if (!tc_is_damage(status)) {
        return status;
    }
    tc_buf_printf(o->notes, "%s\n", tc_last_error());
    return TC_OK;
}

static tc_status open_somehow(opening *o)
{
    tc_status status = tc_directory_lock(o->source, &o->db->lock);
    TC_THEN(status, tc_directory_list(o->source, &o->files));
    TC_TRY(status);
    if (tc_directory_check_format(o->source) == TC_ERR_FORMAT) {
        return TC_ERR_FORMAT;
    }
    bool has_mark = tc_watermark_read(o->source, &o->mark) == TC_OK;
    if (!has_mark) {
        tc_buf_printf(o->notes,
                      "there is no sound WATERMARK file, so the last writes may be lost\n");
    }
    TC_TRY(note_if_damage(o, tc_log_check(o->source, &o->files.logs, o->mark.sequence)));
    status = open_by_manifest(o);
    if (tc_is_damage(status)) {
        tc_buf_printf(o->notes,
                      "streams may be missing or out of date, since the files had to be pieced "
                      "together: %s\n",
                      tc_last_error());
        status = open_by_repair(o);
    }
    TC_TRY(status);
    return note_if_damage(
        o, tc_watermark_check_sequence(&o->mark, rocksdb_get_latest_sequence_number(o->db->rocks)));
}

tc_status tc_db_open_damaged(const char *path, const char *scratch, tc_damage *damage,
                             tc_buf *notes, tc_db **db)
{
    enum {
        CACHE_BYTES = 32 << 20
    };
    opening o = {.scratch = scratch, .notes = notes};
    *db = NULL;
    if (realpath(path, o.source) == NULL) {
        tc_file_error("open", path);
        return TC_ERR_INVALID;
    }
    TC_TRY(tc_folder_check_path(o.source));
    tc_status status = tc_db_new(path, CACHE_BYTES, damage, &o.db);
    TC_THEN(status, open_somehow(&o));
    tc_database_files_free(&o.files);
    *db = status == TC_OK ? o.db : NULL;
    if (status != TC_OK) {
        tc_db_close(o.db);
    }
    return status;
}
