#include "server/backup/restore.h"

#include "base/file.h"
#include "server/backup/archive_maintenance.h"
#include "server/cluster/node_identity.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#define MARK "RESTORING"

enum {
    CACHE_BYTES = 16 << 20,
    WRITE_BYTES = 8 << 20 /* pieces share a sync */
};

static bool is_marked(const char *data)
{
    tc_path mark = tc_path_in(data, MARK);
    return access(mark.text, F_OK) == 0;
}

tc_status tc_restore_check_finished(const char *data)
{
    TC_TRY(tc_folder_check_path(data));
    return is_marked(data)
               ? TC_FAIL(TC_ERR_INVALID,
                         "%s holds an unfinished restore; run timecryptd restore again", data)
               : TC_OK;
}

static bool is_database_file(const char *name)
{
    static const char *const patterns[] = {"FORMAT*",    "CURRENT",    "IDENTITY",    "LOCK",
                                           "LOG",        "LOG.old.*",  "MANIFEST-*",  "OPTIONS-*",
                                           "[0-9]*.log", "[0-9]*.sst", "[0-9]*.dbtmp"};
    bool matches = false;
    for (size_t i = 0; i < TC_COUNT(patterns); i++) {
        matches |= fnmatch(patterns[i], name, 0) == 0;
    }
    return matches;
}

/* Requires that nothing is there but the mark and, if `again`, a database, which it removes. */
static tc_status clear(const char *data, bool again)
{
    tc_map names = {0};
    tc_status status = tc_folder_list(data, &names);
    for (size_t i = 0; i < names.keys.count; i++) {
        const char *name = tc_map_text(&names, i);
        if (strcmp(name, MARK) != 0 && !(again && is_database_file(name))) {
            TC_THEN(status,
                    TC_FAIL(TC_ERR_INVALID,
                            "%s already holds data; restore into an empty directory", data));
        }
    }
    for (size_t i = 0; i < names.keys.count; i++) {
        const char *name = tc_map_text(&names, i);
        if (status == TC_OK && strcmp(name, MARK) != 0) {
            status = tc_folder_remove(data, name);
        }
    }
    tc_map_free(&names);
    return status;
}

static tc_status claim(const char *data)
{
    bool again = is_marked(data);
    TC_TRY(clear(data, again));
    tc_path mark = tc_path_in(data, MARK);
    int fd = open(mark.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) {
        return tc_file_error("create", mark.text);
    }
    close(fd);
    /* A server that started meanwhile has not seen the mark. */
    tc_status status = clear(data, false);
    if (status != TC_OK && !again) {
        unlink(mark.text);
    }
    return status == TC_OK ? tc_file_sync_directory(data) : status;
}

static tc_status write_out(tc_store *store, tc_batch *batch)
{
    tc_bytes bytes = tc_buf_view(batch);
    batch->len = 0;
    TC_TRY(tc_buf_status(batch));
    return tc_store_write(store, &bytes, 1, false);
}

static tc_status load_shard(const tc_archive *archive, const tc_pieces *pieces, unsigned shard,
                            tc_store *store)
{
    tc_buf contents = {0};
    tc_batch batch = {0};
    tc_status status = TC_OK;
    for (size_t i = 0; i < pieces->count && status == TC_OK; i++) {
        status = tc_archive_get(archive, &pieces->items[i].hash, &contents);
        if (status == TC_OK && !tc_piece_suits(shard, tc_buf_view(&contents))) {
            status = TC_FAIL(TC_ERR_VERIFY, "a piece does not belong to shard %u", shard);
        }
        tc_buf_put(&batch, tc_buf_view(&contents));
        if (status == TC_OK && batch.len >= WRITE_BYTES) {
            status = write_out(store, &batch);
        }
    }
    TC_THEN(status, write_out(store, &batch));
    tc_buf_free(&contents);
    tc_buf_free(&batch);
    return status;
}

static tc_status fill(const tc_archive *archive, const tc_piece_list *piece_list,
                      tc_shard_set shards, tc_store *store)
{
    tc_db *db;
    tc_cache *cache;
    TC_TRY(tc_store_enter(store, &db, &cache));
    tc_status status = TC_OK;
    TC_EACH_SHARD (shard, shards) {
        TC_THEN(status, load_shard(archive, &piece_list->shards[shard], shard, store));
    }
    if (shards != TC_ALL_SHARDS) {
        TC_THEN(status,
                tc_node_identity_save(store, &(tc_node_identity){.seeds = shards}, (tc_bytes){0}));
    }
    TC_THEN(status, tc_db_flush(db));
    tc_store_leave(store);
    return status;
}

static tc_status build(const tc_archive *archive, const tc_piece_list *piece_list,
                       tc_shard_set shards, const char *data)
{
    TC_TRY(claim(data));
    tc_store *store = NULL;
    tc_status status = tc_store_open(data, CACHE_BYTES, &store);
    TC_THEN(status, fill(archive, piece_list, shards, store));
    tc_store_close(store);
    if (status != TC_OK) {
        return TC_FAIL(status, "%s; %s stays unfinished", tc_last_error(), data);
    }
    TC_TRY(tc_folder_remove(data, MARK));
    return tc_file_sync_directory(data);
}

tc_status tc_restore(const tc_archive *archive, const tc_piece_list *piece_list,
                     tc_shard_set shards, const char *data)
{
    TC_TRY(tc_folder_check_path(data));
    size_t missing = tc_archive_count_missing(archive, piece_list, shards);
    if (missing > 0) {
        return TC_FAIL(TC_ERR_VERIFY,
                       "%zu of the backup's pieces are missing or damaged; timecryptd backups "
                       "--check shows which backups are whole",
                       missing);
    }
    TC_TRY(tc_file_make_directory(data));
    int lock = open(data, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0) {
        return tc_file_error("open", data);
    }
    tc_status status = tc_folder_lock(data, lock, false);
    TC_THEN(status, build(archive, piece_list, shards, data));
    close(lock);
    return status;
}
