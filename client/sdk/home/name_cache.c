#include "client/sdk/home/name_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hex.h"
#include "crypto/secret/seal.h"

enum {
    FORMAT = 1,
    MAX_FILE_BYTES = TC_MAX_RESIDENTS * (TC_MAX_SHORT_NAME_BYTES + 128)
};

/* The directory's, if `table` is NULL. */
static const char *make_path(const char *home, const tc_stream_id *table, tc_buf *path)
{
    path->len = 0;
    tc_buf_printf(path, "%s/tables/", home);
    tc_hex_put(tc_bytes_at(table, table != NULL ? sizeof *table : 0), path);
    return tc_buf_text(path);
}

tc_annex *tc_name_cache_get(const char *home, const tc_keys *keys, const tc_stream_id *table,
                            uint64_t revision)
{
    tc_buf path = {0}, file = {0}, contents = {0};
    tc_annex *annex = NULL;
    tc_block key;
    tc_keys_local_key(tc_keys_seed(keys, keys->key_number), &key);
    tc_status status = tc_file_read(make_path(home, table, &path), MAX_FILE_BYTES, &file);
    tc_cursor in = tc_cursor_over(tc_buf_view(&file));
    tc_cursor_require(&in, tc_cursor_u8(&in) == FORMAT);
    TC_THEN(status, tc_unseal_salted(&key, TC_BYTES_OF(*table), in.rest, &contents));
    TC_THEN(status, tc_annex_new(TC_KIND_TABLE, tc_buf_view(&contents), &annex));
    if (status != TC_OK || annex->revision != revision) {
        tc_annex_release(annex);
        annex = NULL;
    }
    TC_WIPE(key);
    tc_buf_free(&path);
    tc_buf_free(&file);
    tc_buf_free(&contents);
    return annex;
}

void tc_name_cache_put(const char *home, const tc_keys *keys, const tc_stream_id *table,
                       const tc_annex *annex)
{
    tc_buf path = {0}, file = {0};
    tc_block key;
    tc_keys_local_key(tc_keys_seed(keys, keys->key_number), &key);
    tc_buf_u8(&file, FORMAT);
    mkdir(make_path(home, NULL, &path), 0700);
    int fd =
        tc_seal_salted(&key, TC_BYTES_OF(*table), tc_buf_view(&annex->contents), &file) == TC_OK
            ? open(make_path(home, table, &path), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)
            : -1;
    if (fd >= 0) {
        tc_file_write_all(fd, tc_buf_view(&file));
        close(fd);
    }
    TC_WIPE(key);
    tc_buf_free(&path);
    tc_buf_free(&file);
}

void tc_name_cache_drop(const char *home, const tc_stream_id *table)
{
    tc_buf path = {0};
    unlink(make_path(home, table, &path));
    tc_buf_free(&path);
}
