#include "client/sdk/home/identity_file.h"

#include "base/file.h"
#include "base/format.h"
#include "base/text_cursor.h"

#include <inttypes.h>
#include <sodium.h>

enum {
    MAX_FILE_BYTES = 4096
};

static const char kind[] = "timecrypt identity ";

static void put_hex_line(tc_buf *text, const char *prefix, tc_bytes bytes)
{
    tc_buf_put(text, tc_bytes_text(prefix));
    char *hex = (char *)tc_buf_extend(text, 2 * bytes.len + 1);
    if (hex != NULL) {
        sodium_bin2hex(hex, 2 * bytes.len + 1, bytes.data, bytes.len);
        hex[2 * bytes.len] = '\n';
    }
}

tc_status tc_identity_file_write(const tc_identity_file *file, const char *path, bool replace)
{
    tc_buf text = {.secret = true};
    tc_buf_printf(&text, "%s%d\nid %s\n", kind, file->has_passphrase ? 2 : 1, file->id);
    if (file->has_passphrase) {
        tc_buf_printf(&text, "argon2id %" PRId64 " %" PRId64 "\n", file->locked.passes,
                      file->locked.memory_kib);
        put_hex_line(&text, "sealed ", TC_BYTES_OF(file->locked.sealed));
    } else {
        put_hex_line(&text, "seed ", TC_BYTES_OF(file->seed));
    }
    tc_status status = tc_buf_status(&text);
    TC_THEN(status, tc_file_write(path, tc_buf_view(&text), replace));
    tc_buf_free(&text);
    return status;
}

/* The rest of a line that starts with `prefix`. */
static tc_bytes read_line(tc_cursor *in, const char *prefix)
{
    tc_cursor_require(in,
                      tc_bytes_equal(tc_cursor_take(in, strlen(prefix)), tc_bytes_text(prefix)));
    size_t len = 0;
    while (len < in->rest.len && in->rest.data[len] != '\n' && in->rest.data[len] != '\r') {
        len++;
    }
    tc_bytes line = tc_cursor_take(in, len);
    while (in->rest.len > 0 && (in->rest.data[0] == '\n' || in->rest.data[0] == '\r')) {
        tc_cursor_u8(in);
    }
    return line;
}

static void read_hex_line(tc_cursor *in, const char *prefix, void *to, size_t len)
{
    tc_bytes hex = read_line(in, prefix);
    tc_cursor_require(in, hex.len == 2 * len && sodium_hex2bin(to, len, (const char *)hex.data,
                                                               hex.len, NULL, NULL, NULL) == 0);
}

static void read_locked_seed(tc_cursor *in, tc_locked_seed *locked)
{
    tc_cursor cost = tc_cursor_over(read_line(in, "argon2id "));
    locked->passes = tc_text_digits(&cost, 1, 18);
    tc_text_expect(&cost, ' ');
    locked->memory_kib = tc_text_digits(&cost, 1, 18);
    tc_cursor_require(in, tc_cursor_done(&cost) && tc_passphrase_cost_is_bounded(locked));
    read_hex_line(in, "sealed ", &locked->sealed, sizeof locked->sealed);
}

static tc_status damaged(const char *path)
{
    return TC_FAIL(TC_ERR_IO, "%s is damaged, or is not an identity; restore it from a backup",
                   path);
}

static tc_status parse(const char *path, tc_bytes text, tc_identity_file *file)
{
    tc_cursor in = tc_cursor_over(text);
    tc_bytes format = read_line(&in, kind);
    file->has_passphrase = tc_bytes_equal(format, tc_bytes_text("2"));
    tc_cursor number = tc_cursor_over(format);
    TC_TRY(tc_format_check(path, (uint64_t)tc_text_digits(&number, 1, 9), 2));
    tc_cursor_require(&in, file->has_passphrase || tc_bytes_equal(format, tc_bytes_text("1")));
    tc_public_key key;
    if (tc_public_id_parse(read_line(&in, "id "), &key) != TC_OK) {
        return damaged(path);
    }
    tc_public_id_format(&key, file->id);
    if (file->has_passphrase) {
        read_locked_seed(&in, &file->locked);
    } else {
        read_hex_line(&in, "seed ", &file->seed, sizeof file->seed);
    }
    return tc_cursor_done(&in) ? TC_OK : damaged(path);
}

tc_status tc_identity_file_read(const char *path, tc_identity_file *file)
{
    *file = (tc_identity_file){0};
    tc_buf text = {.secret = true};
    tc_status status = tc_file_read(path, MAX_FILE_BYTES, &text);
    TC_THEN(status, parse(path, tc_buf_view(&text), file));
    tc_buf_free(&text);
    return status;
}

tc_status tc_identity_file_keys(const tc_identity_file *file, const char *path,
                                const char *passphrase, tc_keys *keys)
{
    tc_secret seed = file->seed;
    if (file->has_passphrase) {
        tc_status status = tc_passphrase_unlock(passphrase, file->id, &file->locked, &seed);
        if (status != TC_OK) {
            return TC_FAIL(status, "cannot unlock %s: %s", path, tc_last_error());
        }
    }
    char id[TC_PUBLIC_ID_BYTES];
    tc_keys_from_seed(&seed, keys);
    TC_WIPE(seed);
    tc_public_id_format(&keys->public_key, id);
    return strcmp(id, file->id) == 0 ? TC_OK : damaged(path);
}

bool tc_identity_file_equal(const tc_identity_file *a, const tc_identity_file *b)
{
    return strcmp(a->id, b->id) == 0 && a->has_passphrase == b->has_passphrase &&
           tc_secrets_equal(TC_BYTES_OF(a->seed), TC_BYTES_OF(b->seed)) &&
           tc_secrets_equal(TC_BYTES_OF(a->locked), TC_BYTES_OF(b->locked));
}
