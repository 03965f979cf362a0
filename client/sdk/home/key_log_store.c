#include "client/sdk/home/key_log_store.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hex.h"

/* The directory's, if `place` is NULL. */
static const char *make_path(const char *home, const tc_stream_id *place, tc_buf *path)
{
    path->len = 0;
    tc_buf_printf(path, "%s/keys/", home);
    tc_hex_put(tc_bytes_at(place, place != NULL ? sizeof *place : 0), path);
    return tc_buf_text(path);
}

tc_status tc_key_log_store_read(const char *home, const tc_stream_id *place, tc_held_log *held)
{
    tc_buf path = {0};
    held->bytes.len = 0;
    tc_status status =
        tc_file_read(make_path(home, place, &path), TC_MAX_KEY_LOG_BYTES, &held->bytes);
    if (status == TC_OK) {
        status = tc_key_log_verify(tc_buf_view(&held->bytes), &held->log);
        if (status == TC_ERR_INVALID || !TC_SAME(tc_key_log_place(&held->log.id), *place)) {
            status = tc_file_damaged(tc_buf_text(&path));
        }
    }
    if (status != TC_OK) {
        held->log = (tc_key_log){0};
        held->bytes.len = 0;
    }
    tc_buf_free(&path);
    return status == TC_ERR_NOT_FOUND ? TC_OK : status;
}

tc_status tc_key_log_store_note(const char *home, const tc_key_log *log)
{
    tc_stream_id place = tc_key_log_place(&log->id);
    tc_buf path = {0};
    tc_held_log stored = {0};
    int lock = -1;
    tc_status status = tc_file_make_directory(make_path(home, NULL, &path));
    TC_THEN(status, tc_file_lock_directory(tc_buf_text(&path), &lock));
    tc_status found = status == TC_OK ? tc_key_log_store_read(home, &place, &stored) : TC_OK;
    status = found == TC_ERR_FORMAT ? found : status;
    if (status == TC_OK && (stored.bytes.len == 0 || tc_key_log_follows(log, &stored.log))) {
        status = tc_file_write(make_path(home, &place, &path), log->bytes, true);
    }
    if (lock >= 0) {
        close(lock);
    }
    tc_buf_free(&stored.bytes);
    tc_buf_free(&path);
    return status;
}

tc_status tc_key_log_store_drop(const char *home, const tc_public_key *id)
{
    tc_stream_id place = tc_key_log_place(id);
    tc_buf path = {0};
    tc_status status = unlink(make_path(home, &place, &path)) == 0 || errno == ENOENT
                           ? TC_OK
                           : tc_file_error("remove", tc_buf_text(&path));
    tc_buf_free(&path);
    return status;
}

tc_status tc_key_log_store_list(const char *home, tc_stream_ids *places)
{
    tc_buf path = {0};
    DIR *directory = opendir(make_path(home, NULL, &path));
    tc_status status =
        directory != NULL || errno == ENOENT ? TC_OK : tc_file_error("list", tc_buf_text(&path));
    for (const struct dirent *entry; directory != NULL && (entry = readdir(directory)) != NULL;) {
        tc_stream_id place;
        if (tc_hex_parse(tc_bytes_text(entry->d_name), &place, sizeof place)) {
            TC_THEN(status, TC_PUSH(places, place));
        }
    }
    if (directory != NULL) {
        closedir(directory);
    }
    tc_buf_free(&path);
    return status;
}
