#include "client/sdk/home/identity_file.h"

#include "base/file.h"
#include "base/format.h"
#include "base/text_cursor.h"

#include <inttypes.h>
#include <sodium.h>

enum {
    MAX_FILE_BYTES = 4096 + 2 * TC_MAX_PERSON_LOG_BYTES
};

static const char *kind_of(const tc_identity_file *file)
{
    return file->is_recovery_key ? "timecrypt recovery key " : "timecrypt identity ";
}

tc_key_log tc_identity_file_log(const tc_identity_file *file)
{
    tc_key_log log = {0};
    TC_ASSERT(file->log_bytes == 0 ||
              tc_key_log_read(tc_bytes_at(file->log, file->log_bytes), &log) == TC_OK);
    return log;
}

void tc_identity_file_set_log(tc_identity_file *file, tc_bytes log)
{
    TC_ASSERT(log.len <= sizeof file->log);
    file->log_bytes = log.len;
    if (log.len > 0) {
        memmove(file->log, log.data, log.len);
    }
}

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
    tc_buf_printf(&text, "%s%d\nid %s\n", kind_of(file),
                  1 + file->has_passphrase +
                      (file->log_bytes > 0 && !file->is_recovery_key ? 2 : 0),
                  file->id);
    if (file->has_passphrase) {
        tc_buf_printf(&text, "argon2id %" PRId64 " %" PRId64 "\n", file->locked.passes,
                      file->locked.memory_kib);
        put_hex_line(&text, "sealed ", TC_BYTES_OF(file->locked.sealed));
    } else {
        put_hex_line(&text, "seed ", TC_BYTES_OF(file->seed));
    }
    if (file->log_bytes > 0) {
        put_hex_line(&text, "log ", tc_bytes_at(file->log, file->log_bytes));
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

static void read_log(tc_cursor *in, const tc_public_key *id, tc_identity_file *file)
{
    tc_bytes hex = read_line(in, "log ");
    tc_key_log log;
    size_t len = 0;
    bool is_sound = !in->failed &&
                    sodium_hex2bin(file->log, sizeof file->log, (const char *)hex.data, hex.len,
                                   NULL, &len, NULL) == 0 &&
                    tc_key_log_verify(tc_bytes_at(file->log, len), &log) == TC_OK &&
                    !log.is_group && TC_SAME(log.id, *id) &&
                    (log.key_number == 0) == file->is_recovery_key;
    file->log_bytes = tc_cursor_require(in, is_sound) ? len : 0;
}

static tc_status damaged(const char *path)
{
    return TC_FAIL(TC_ERR_IO, "%s is damaged, or is not an identity; restore it from a backup",
                   path);
}

static tc_status parse(const char *path, tc_bytes text, tc_identity_file *file)
{
    tc_cursor in = tc_cursor_over(text);
    tc_cursor number = tc_cursor_over(read_line(&in, kind_of(file)));
    bool is_plain_number = number.rest.len == 1;
    int64_t format = tc_text_digits(&number, 1, 9);
    TC_TRY(tc_format_check(path, (uint64_t)format, file->is_recovery_key ? 1 : 4));
    tc_cursor_require(&in, is_plain_number && format > 0);
    file->has_passphrase = format == 2 || format == 4;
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
    if (format > 2 || file->is_recovery_key) {
        read_log(&in, &key, file);
    }
    return tc_cursor_done(&in) ? TC_OK : damaged(path);
}

static tc_status read_file(const char *path, bool is_recovery_key, tc_identity_file *file)
{
    *file = (tc_identity_file){.is_recovery_key = is_recovery_key};
    tc_buf text = {.secret = true};
    tc_status status = tc_file_read(path, MAX_FILE_BYTES, &text);
    TC_THEN(status, parse(path, tc_buf_view(&text), file));
    tc_buf_free(&text);
    return status;
}

tc_status tc_identity_file_read(const char *path, tc_identity_file *file)
{
    return read_file(path, false, file);
}

tc_status tc_identity_file_read_recovery_key(const char *path, tc_identity_file *file,
                                             tc_keys *recovery_key)
{
    tc_status status = read_file(path, true, file);
    if (status == TC_ERR_NOT_FOUND || status == TC_ERR_FORMAT || status == TC_ERR_MEMORY) {
        return status == TC_ERR_NOT_FOUND ? TC_ERR_INVALID : status;
    }
    tc_keys_from_seed(&file->seed, recovery_key);
    return status == TC_OK &&
                   TC_SAME(recovery_key->public_key, tc_identity_file_log(file).administrator)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "%s is not a recovery key, or is damaged or unreadable",
                         path);
}

static tc_status derive_keys(const tc_identity_file *file, const tc_secret *seed, tc_keys *keys)
{
    tc_key_log log = tc_identity_file_log(file);
    tc_key_secrets secrets = {0};
    tc_status status = file->log_bytes > 0 ? tc_key_secrets_unseal(&log, seed, &secrets)
                                           : tc_key_secrets_add(&secrets, seed);
    if (status == TC_OK) {
        tc_key_secrets_to_keys(&secrets, keys);
    }
    tc_key_secrets_free(&secrets);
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
    tc_status status = derive_keys(file, &seed, keys);
    TC_WIPE(seed);
    TC_TRY(status == TC_ERR_VERIFY ? damaged(path) : status);
    tc_public_id_format(&keys->public_key, id);
    return strcmp(id, file->id) == 0 ? TC_OK : damaged(path);
}

bool tc_identity_file_equal(const tc_identity_file *a, const tc_identity_file *b)
{
    return strcmp(a->id, b->id) == 0 && a->has_passphrase == b->has_passphrase &&
           tc_secrets_equal(TC_BYTES_OF(a->seed), TC_BYTES_OF(b->seed)) &&
           tc_secrets_equal(TC_BYTES_OF(a->locked), TC_BYTES_OF(b->locked)) &&
           tc_bytes_equal(tc_bytes_at(a->log, a->log_bytes), tc_bytes_at(b->log, b->log_bytes));
}
