/* db_salvage: opens as much as can be had of a damaged database, through links to its files. */
#include "base/file.h"
#include "storage/db_internal.h"
#include "storage/directory.h"
#include "storage/log_check.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Every table is opened at once, so that one which cannot be is not met halfway. */
#define OPEN_ALL "max_open_files=-1;"
/* For a database whose tables are not those that its manifest lists. */
#define UNLISTED "verify_sst_unique_id_in_manifest=false;"
#define SKIP_RECORDS "wal_recovery_mode=kSkipAnyCorruptedRecords;"

enum {
    FOOTER_BYTES = 53,
    MAX_LOG_BYTES = 1 << 30,
    MAX_SEED_BYTES = 1 << 20
};

typedef struct {
    tc_db *db;
    char source[PATH_MAX];
    const char *scratch;
    tc_database_files files;
    tc_watermark mark;
    tc_buf *notes;
} opening;

static tc_status link_as(const opening *o, const tc_path *source, const char *name)
{
    tc_path link = tc_path_in(o->scratch, "%s", name);
    TC_TRY(tc_folder_remove(o->scratch, name));
    return symlink(source->text, link.text) == 0 ? TC_OK : tc_file_error("link", link.text);
}

static tc_status link_file(const opening *o, const tc_path *source)
{
    return link_as(o, source, strrchr(source->text, '/') + 1);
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

/* Makes a table for each family, in their order. It deletes a key that sorts before any shard's. */
static tc_status make_seeds(opening *o, tc_database_files *seeds)
{
    tc_path folder = tc_path_in(o->scratch, "seeds");
    char *error = NULL;
    TC_TRY(tc_db_attach(o->db, folder.text,
                        "create_if_missing=true;create_missing_column_families=true", false));
    for (size_t i = 0; i < TC_FAMILY_COUNT && error == NULL; i++) {
        rocksdb_delete_cf(o->db->rocks, o->db->synced, o->db->families[i], "", 1, &error);
    }
    tc_status status = tc_db_take_error(error);
    TC_THEN(status, tc_db_flush(o->db));
    tc_db_detach(o->db);
    TC_THEN(status, tc_directory_list(folder.text, seeds));
    return status != TC_OK || seeds->tables.count == TC_FAMILY_COUNT
               ? status
               : TC_FAIL(TC_ERR_IO, "cannot make empty tables in %s", folder.text);
}

/* ---- With a manifest ---- */

static tc_status use_manifest(const opening *o, const tc_path *source, uint64_t number)
{
    char name[64];
    size_t len = (size_t)snprintf(name, sizeof name - 1, TC_MANIFEST_NAME, number);
    tc_path current = tc_path_in(o->scratch, "CURRENT");
    TC_TRY(link_as(o, source, name));
    name[len] = '\n';
    TC_TRY(tc_file_write(current.text, tc_bytes_at(name, len + 1), true));
    return tc_watermark_check_manifest(o->scratch, &o->mark);
}

static tc_status choose_manifest(const opening *o)
{
    const tc_file_numbers *manifests = &o->files.manifests;
    uint64_t number = 0;
    if (manifests->count > 0 &&
        (manifests->count == 1 || tc_directory_current_manifest(o->source, &number) != TC_OK)) {
        number = manifests->items[manifests->count - 1];
    }
    tc_path manifest = tc_path_in(o->source, TC_MANIFEST_NAME, number),
            spare = tc_path_in(o->source, TC_SPARE_MANIFEST);
    tc_status status = use_manifest(o, &manifest, number);
    return tc_is_damage(status) && o->mark.manifest > 0 ? use_manifest(o, &spare, o->mark.manifest)
                                                        : status;
}

/* RocksDB cannot be made to forget a table. So one without data takes its place, stretched to its
 * size: a table's footer is found from its end, and all else from its start. */
static tc_status blank_table(const opening *o, const tc_database_files *seeds, const char *name,
                             size_t bytes)
{
    tc_buf seed = {0};
    TC_ASSERT(seeds->tables.items != NULL);
    tc_path from = tc_path_in(o->scratch, "seeds/" TC_TABLE_NAME, seeds->tables.items[0]),
            to = tc_path_in(o->scratch, "%s", name);
    tc_status status = tc_file_read(from.text, MAX_SEED_BYTES, &seed);
    if (status == TC_OK && (seed.len < FOOTER_BYTES || seed.len > bytes)) {
        status = TC_FAIL_DAMAGED("the file %s cannot be read", name);
    }
    TC_THEN(status, tc_file_write(to.text, tc_buf_view(&seed), true)); /* which replaces the link */
    int fd = status == TC_OK ? open(to.text, O_WRONLY | O_NOFOLLOW | O_CLOEXEC) : -1;
    if (status == TC_OK && pwrite(fd, seed.data + seed.len - FOOTER_BYTES, FOOTER_BYTES,
                                  (off_t)(bytes - FOOTER_BYTES)) != FOOTER_BYTES) {
        status = tc_file_error("write", to.text);
    }
    if (fd >= 0) {
        close(fd);
    }
    tc_buf_free(&seed);
    tc_buf_printf(o->notes, "the file %s cannot be read\n", name);
    return status;
}

/* Blanks each table that is missing, has the wrong size, or is named by the last failure. */
static tc_status blank_bad_tables(const opening *o, const tc_database_files *seeds,
                                  const rocksdb_livefiles_t *tables, bool *has_blanked)
{
    char failure[TC_ERROR_BYTES];
    snprintf(failure, sizeof failure, "%s", tc_last_error());
    *has_blanked = false;
    for (int i = 0; i < rocksdb_livefiles_count(tables); i++) {
        const char *name = rocksdb_livefiles_name(tables, i); /* it starts with a slash */
        size_t bytes = rocksdb_livefiles_size(tables, i);
        tc_path path = tc_path_in(o->scratch, "%s", name + 1);
        struct stat file;
        bool is_blank = lstat(path.text, &file) == 0 && S_ISREG(file.st_mode);
        if (!is_blank && (stat(path.text, &file) != 0 || (size_t)file.st_size != bytes ||
                          strstr(failure, name) != NULL)) {
            TC_TRY(blank_table(o, seeds, name + 1, bytes));
            *has_blanked = true;
        }
    }
    return TC_OK;
}

/* 0 if the last failure does not have the words. */
static uint64_t number_after(const char *words)
{
    const char *found = strstr(tc_last_error(), words);
    return found != NULL ? strtoull(found + strlen(words), NULL, 10) : 0;
}

/* RocksDB refuses a log that is missing or shorter than the manifest says, and a read-only database
 * cannot have that check turned off. So a copy is padded with zeros, which it passes over. */
static tc_status pad_log(const opening *o, uint64_t number, uint64_t bytes)
{
    tc_buf log = {0};
    tc_path path = tc_path_in(o->scratch, TC_LOG_NAME, number);
    tc_status status = tc_file_read(path.text, MAX_LOG_BYTES, &log);
    if (status == TC_OK && log.len >= bytes) {
        status = TC_FAIL_DAMAGED("the file " TC_LOG_NAME " cannot be used", number);
    }
    if (status == TC_OK || status == TC_ERR_NOT_FOUND) {
        status = tc_file_write(path.text, tc_buf_view(&log), true); /* which replaces the link */
    }
    tc_buf_free(&log);
    return status != TC_OK || truncate(path.text, (off_t)bytes) == 0
               ? status
               : tc_file_error("pad", path.text);
}

/* Opens it whatever has become of its tables, to learn which it should have. */
static tc_status open_listing(opening *o)
{
    for (;;) {
        tc_status status = tc_db_attach(
            o->db, o->scratch,
            UNLISTED SKIP_RECORDS "paranoid_checks=false;skip_stats_update_on_db_open=true", true);
        uint64_t log = tc_is_damage(status) ? number_after("log number: ") : 0;
        if (log == 0) {
            return status;
        }
        TC_TRY(pad_log(o, log, number_after("in MANIFEST is ")));
    }
}

static tc_status open_with_gaps(opening *o, const tc_database_files *seeds)
{
    TC_TRY(open_listing(o));
    const rocksdb_livefiles_t *tables = rocksdb_livefiles(o->db->rocks);
    tc_db_detach(o->db);
    tc_status status = TC_OK;
    for (bool again = true; again && status == TC_OK;) {
        status = tc_db_attach(o->db, o->scratch, OPEN_ALL UNLISTED, true);
        again = tc_is_damage(status);
        status = again ? blank_bad_tables(o, seeds, tables, &again) : status;
    }
    rocksdb_livefiles_destroy(tables);
    /* Some families have been flushed past a damaged record, so stopping there is no longer whole.
     */
    return status == TC_OK && o->db->rocks == NULL
               ? tc_db_attach(o->db, o->scratch, OPEN_ALL UNLISTED SKIP_RECORDS, true)
               : status;
}

static tc_status open_by_manifest(opening *o)
{
    TC_TRY(link_data(o));
    TC_TRY(choose_manifest(o));
    tc_status status = tc_db_attach(o->db, o->scratch, OPEN_ALL, true);
    if (!tc_is_damage(status)) {
        return status;
    }
    tc_buf_printf(o->notes, "streams may be missing or out of date: %s\n", tc_last_error());
    tc_database_files seeds = {0};
    status = make_seeds(o, &seeds);
    TC_THEN(status, open_with_gaps(o, &seeds));
    tc_database_files_free(&seeds);
    return status;
}

/* ---- Without one ---- */

/* A repair learns the families from the tables, and drops what the logs have for any other. */
static tc_status add_seed_tables(opening *o)
{
    const uint64_t first_number = UINT64_C(1) << 40;
    tc_database_files seeds = {0};
    tc_status status = make_seeds(o, &seeds);
    TC_EACH (number, &seeds.tables) {
        tc_path from = tc_path_in(o->scratch, "seeds/" TC_TABLE_NAME, *number),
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
        status =
            status == TC_OK
                ? TC_OK
                : TC_FAIL(status, "its files cannot be pieced together, so restore a backup: %s",
                          tc_last_error());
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
