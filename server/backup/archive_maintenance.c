#include "server/backup/archive_maintenance.h"

#include "base/file.h"

#include <stdio.h>
#include <unistd.h>

static tc_status mark(const tc_archive *archive, const tc_backup_name *name, tc_map *used)
{
    tc_piece_list piece_list;
    tc_status status = tc_archive_load(archive, name, &piece_list);
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        TC_EACH (piece, &piece_list.shards[shard]) {
            TC_THEN(status, tc_map_add(used, TC_BYTES_OF(piece->hash), &(size_t){0}));
        }
    }
    tc_piece_list_free(&piece_list);
    return status == TC_OK ? TC_OK : TC_FAIL(status, "nothing was dropped: %s", tc_last_error());
}

static tc_status sweep(const tc_archive *archive, const tc_hash *hash, void *used)
{
    if (tc_map_find(used, TC_BYTES_OF(*hash)) != TC_MAP_MISSING) {
        return TC_OK;
    }
    tc_path path = tc_archive_piece_path(archive, hash);
    return unlink(path.text) == 0 ? TC_OK : tc_file_error("remove", path.text);
}

tc_status tc_archive_prune(tc_archive *archive, size_t keep)
{
    tc_backup_name *names = archive->backups.items;
    size_t count = archive->backups.count, dropped = count - TC_MIN(count, keep);
    tc_path folder = tc_path_in(archive->path, "backups");
    tc_map used = {0};
    tc_status status = TC_OK;
    for (size_t i = dropped; i < count; i++) {
        TC_THEN(status, mark(archive, &names[i], &used));
    }
    for (size_t i = 0; i < dropped; i++) {
        TC_THEN(status, tc_folder_remove(folder.text, names[i].text));
    }
    /* Or a crash could bring back a piece list without its pieces. */
    TC_THEN(status, tc_file_sync_directory(folder.text));
    tc_path losses = tc_path_in(archive->path, "losses");
    for (size_t i = 0; i < dropped; i++) {
        TC_THEN(status, tc_folder_remove(losses.text, names[i].text));
    }
    TC_THEN(status, tc_archive_walk(archive, sweep, &used));
    if (status == TC_OK && dropped > 0) {
        archive->backups.count -= dropped;
        memmove(names, names + dropped, archive->backups.count * sizeof *names);
    }
    tc_map_free(&used);
    return status;
}

typedef struct {
    tc_buf contents;
    size_t damaged;
} scrubber;

static tc_status scrub(const tc_archive *archive, const tc_hash *hash, void *context)
{
    scrubber *s = context;
    tc_status status = tc_archive_get(archive, hash, &s->contents);
    if (status != TC_ERR_VERIFY) {
        return status;
    }
    s->damaged++;
    tc_path from = tc_archive_piece_path(archive, hash);
    tc_path folder = tc_path_in(archive->path, "damaged");
    tc_path to = tc_path_in(folder.text, "%s", strrchr(from.text, '/') + 1);
    return tc_file_make_directory(folder.text) == TC_OK && rename(from.text, to.text) == 0
               ? TC_OK
               : tc_file_error("set aside the damaged piece", from.text);
}

tc_status tc_archive_scrub(const tc_archive *archive, size_t *damaged)
{
    scrubber s = {0};
    tc_status status = tc_archive_walk(archive, scrub, &s);
    tc_buf_free(&s.contents);
    *damaged = s.damaged;
    return status;
}

size_t tc_archive_count_missing(const tc_archive *archive, const tc_piece_list *piece_list,
                                tc_shard_set shards)
{
    size_t missing = 0;
    TC_EACH_SHARD (shard, shards) {
        TC_EACH (piece, &piece_list->shards[shard]) {
            missing += !tc_archive_has(archive, piece);
        }
    }
    return missing;
}
