#include "server/backup/restore.h"

#include "base/file.h"
#include "server/backup/archive_maintenance.h"
#include "server/cluster/node_identity.h"
#include "storage/directory.h"
#include "storage/salvage.h"

#include <fcntl.h>
#include <unistd.h>

#define MARK "RESTORING"
#define SCRATCH "scratch"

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
                         "%s holds an unfinished restore or salvage; run that command again", data)
               : TC_OK;
}

/* Requires that nothing is there but the mark and, if `again`, a database, which it removes. */
static tc_status clear(const char *data, bool again)
{
    tc_map names = {0};
    tc_status status = tc_folder_list(data, &names);
    for (size_t i = 0; i < names.keys.count; i++) {
        const char *name = tc_map_text(&names, i);
        if (strcmp(name, MARK) != 0 &&
            !(again && (tc_directory_is_database_file(name) || strcmp(name, SCRATCH) == 0))) {
            TC_THEN(status, TC_FAIL(TC_ERR_INVALID,
                                    "%s already holds data; name an empty directory", data));
        }
    }
    for (size_t i = 0; i < names.keys.count; i++) {
        const char *name = tc_map_text(&names, i);
        if (status == TC_OK && strcmp(name, MARK) != 0) {
            tc_path path = tc_path_in(data, "%s", name);
            status = tc_directory_remove_tree(path.text);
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

typedef struct {
    const tc_archive *archive;
    const tc_piece_list *piece_list;
    tc_shard_set shards;
    bool has_losses;
    const char *damaged; /* in place of those, the directory to salvage */
    tc_buf *losses;
} origin;

static tc_status load_backup(const origin *from, tc_store *store)
{
    tc_buf unused = {0};
    tc_status status = TC_OK;
    TC_EACH_SHARD (shard, from->shards) {
        TC_THEN(status, load_shard(from->archive, &from->piece_list->shards[shard], shard, store));
    }
    if (from->has_losses) {
        TC_THEN(status, tc_salvage_finish(store, &unused));
    }
    if (from->shards != TC_ALL_SHARDS) {
        TC_THEN(status, tc_node_identity_save(store, &(tc_node_identity){.seeds = from->shards},
                                              (tc_bytes){0}));
    }
    tc_buf_free(&unused);
    return status;
}

static tc_status fill(const origin *from, tc_store *store)
{
    tc_db *db;
    tc_cache *cache;
    tc_path scratch = tc_path_in(tc_store_path(store), SCRATCH);
    TC_TRY(tc_store_enter(store, &db, &cache));
    tc_status status = from->damaged != NULL
                           ? tc_salvage(from->damaged, scratch.text, store, from->losses)
                           : load_backup(from, store);
    TC_THEN(status, tc_db_flush(db));
    tc_store_leave(store);
    return status;
}

static tc_status build_locked(const origin *from, const char *data)
{
    TC_TRY(claim(data));
    tc_store *store = NULL;
    tc_status status = tc_store_open(data, CACHE_BYTES, &store);
    TC_THEN(status, fill(from, store));
    tc_store_close(store);
    if (status != TC_OK) {
        return TC_FAIL(status, "%s; %s stays unfinished", tc_last_error(), data);
    }
    TC_TRY(tc_folder_remove(data, MARK));
    return tc_file_sync_directory(data);
}

static tc_status build(const origin *from, const char *data)
{
    TC_TRY(tc_folder_check_path(data));
    TC_TRY(tc_file_make_directory(data));
    int lock = open(data, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0) {
        return tc_file_error("open", data);
    }
    tc_status status = tc_folder_lock(data, lock, false);
    TC_THEN(status, build_locked(from, data));
    close(lock);
    return status;
}

tc_status tc_restore(const tc_archive *archive, const tc_piece_list *piece_list,
                     tc_shard_set shards, bool has_losses, const char *data)
{
    size_t missing = tc_archive_count_missing(archive, piece_list, shards);
    if (missing > 0) {
        return TC_FAIL(TC_ERR_VERIFY,
                       "%zu of the backup's pieces are missing or damaged; timecryptd backups "
                       "--check shows which backups are whole",
                       missing);
    }
    return build(&(origin){archive, piece_list, shards, .has_losses = has_losses}, data);
}

tc_status tc_restore_salvage(const char *damaged, const char *data, tc_buf *losses)
{
    TC_TRY(tc_restore_check_finished(damaged));
    TC_TRY(tc_directory_check_used(damaged));
    return build(&(origin){.damaged = damaged, .losses = losses}, data);
}
