#include "client/sdk/identity.h"

#include "base/cursor.h"
#include "base/file.h"

#include <sodium.h>

enum {
    MAX_FILE_BYTES = 4096
};

static const char kind[] = "timecrypt identity ";

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

static tc_status locate(const char *home, tc_identity **identity)
{
    TC_TRY(TC_NEW(*identity, 1));
    tc_buf *path = &(*identity)->home;
    home = home != NULL ? home : variable("TIMECRYPT_HOME");
    if (home != NULL) {
        tc_buf_printf(path, "%s", home);
    } else if (variable("XDG_DATA_HOME") != NULL) {
        tc_buf_printf(path, "%s/timecrypt", variable("XDG_DATA_HOME"));
    } else if (variable("HOME") != NULL) {
        tc_buf_printf(path, "%s/.local/share/timecrypt", variable("HOME"));
    } else {
        return TC_FAIL(TC_ERR_INVALID, "set TIMECRYPT_HOME to the directory for the identity");
    }
    tc_buf_printf(&(*identity)->path, "%s/identity", tc_buf_text(path));
    tc_buf_text(&(*identity)->path);
    TC_TRY(tc_buf_status(path));
    return tc_buf_status(&(*identity)->path);
}

static void set_seed(tc_identity *identity, tc_secret *seed)
{
    tc_keys_from_seed(seed, &identity->keys);
    tc_public_id_format(&identity->keys.public_key, identity->id);
    TC_WIPE(*seed);
}

static tc_status keep_if_ok(tc_status status, tc_identity **identity)
{
    if (status != TC_OK) {
        tc_identity_free(*identity);
        *identity = NULL;
    }
    return status;
}

static tc_status store(const tc_identity *identity)
{
    tc_buf text = {.secret = true};
    char hex[2 * sizeof(tc_secret) + 1];
    sodium_bin2hex(hex, sizeof hex, identity->keys.seed.bytes, sizeof(tc_secret));
    tc_buf_printf(&text, "%s1\nid %s\nseed ", kind, identity->id);
    tc_buf_put(&text, tc_bytes_text(hex));
    tc_buf_u8(&text, '\n');
    tc_status status = tc_buf_status(&text);
    TC_THEN(status, tc_file_make_directory((const char *)identity->home.data));
    TC_THEN(status, tc_file_write(tc_identity_path(identity), tc_buf_view(&text), false));
    TC_WIPE(hex);
    tc_buf_free(&text);
    return status;
}

tc_status tc_identity_create(const char *home, tc_identity **identity)
{
    tc_status status = locate(home, identity);
    if (status == TC_OK) {
        tc_secret seed;
        tc_random(&seed, sizeof seed);
        set_seed(*identity, &seed);
        status = store(*identity);
    }
    return keep_if_ok(status, identity);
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

static tc_status parse(tc_identity *identity, tc_bytes text)
{
    tc_cursor in = tc_cursor_over(text);
    tc_bytes format = read_line(&in, kind);
    if (!in.failed && !tc_bytes_equal(format, tc_bytes_text("1"))) {
        return TC_FAIL(TC_ERR_FORMAT, "%s is in a format that this release cannot read",
                       tc_identity_path(identity));
    }
    tc_bytes id = read_line(&in, "id "), hex = read_line(&in, "seed ");
    tc_secret seed = {0};
    tc_cursor_require(&in, sodium_hex2bin(seed.bytes, sizeof seed, (const char *)hex.data, hex.len,
                                          NULL, NULL, NULL) == 0);
    set_seed(identity, &seed);
    if (!tc_cursor_done(&in) || !tc_bytes_equal(id, tc_bytes_text(identity->id))) {
        return TC_FAIL(TC_ERR_IO, "%s is damaged, or is not an identity; restore it from a backup",
                       tc_identity_path(identity));
    }
    return TC_OK;
}

tc_status tc_identity_load(const char *home, tc_identity **identity)
{
    tc_buf text = {.secret = true};
    tc_status status = locate(home, identity);
    TC_THEN(status, tc_file_read(tc_identity_path(*identity), MAX_FILE_BYTES, &text));
    if (status == TC_ERR_NOT_FOUND) {
        status = TC_FAIL(status, "there is no identity at %s; make one with: timecrypt init",
                         tc_identity_path(*identity));
    }
    TC_THEN(status, parse(*identity, tc_buf_view(&text)));
    tc_buf_free(&text);
    return keep_if_ok(status, identity);
}

const char *tc_identity_id(const tc_identity *identity)
{
    return identity->id;
}

const char *tc_identity_path(const tc_identity *identity)
{
    return (const char *)identity->path.data;
}

void tc_identity_free(tc_identity *identity)
{
    if (identity != NULL) {
        TC_WIPE(identity->keys);
        tc_buf_free(&identity->home);
        tc_buf_free(&identity->path);
        free(identity);
    }
}
