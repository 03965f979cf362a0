#include "client/sdk/home/identity.h"

#include "base/environment.h"
#include "base/file.h"

#include <unistd.h>

tc_status tc_identity_find_home(const char *home, tc_buf *path)
{
    home = home != NULL ? home : tc_environment("TIMECRYPT_HOME");
    if (home != NULL) {
        tc_buf_printf(path, "%s", home);
    } else if (tc_environment("XDG_DATA_HOME") != NULL) {
        tc_buf_printf(path, "%s/timecrypt", tc_environment("XDG_DATA_HOME"));
    } else if (tc_environment("HOME") != NULL) {
        tc_buf_printf(path, "%s/.local/share/timecrypt", tc_environment("HOME"));
    } else {
        return TC_FAIL(TC_ERR_INVALID, "set TIMECRYPT_HOME to the directory for the identity");
    }
    tc_buf_text(path);
    return tc_buf_status(path);
}

static tc_status locate(const char *home, tc_identity **identity)
{
    TC_TRY(TC_NEW(*identity, 1));
    TC_TRY(tc_identity_find_home(home, &(*identity)->home));
    tc_buf_printf(&(*identity)->path, "%s/identity", tc_buf_text(&(*identity)->home));
    tc_buf_text(&(*identity)->path);
    return tc_buf_status(&(*identity)->path);
}

static tc_status keep_if_ok(tc_status status, tc_identity **identity)
{
    if (status != TC_OK) {
        tc_identity_free(*identity);
        *identity = NULL;
    }
    return status;
}

static tc_status need_unlocked(const tc_identity *identity)
{
    return !identity->locked
               ? TC_OK
               : TC_FAIL(TC_ERR_DENIED, "%s has a passphrase; set TIMECRYPT_PASSPHRASE",
                         tc_identity_path(identity));
}

tc_status tc_identity_need_keys(const tc_identity *identity)
{
    TC_TRY(need_unlocked(identity));
    return identity->home.len > 0 ? TC_OK
                                  : TC_FAIL(TC_ERR_INVALID, "%s is a backup; restore it first",
                                            tc_identity_path(identity));
}

/* `passphrase` may be NULL. The log is empty for keys that have not rotated. */
static tc_status describe(const tc_keys *keys, tc_bytes log, const char *passphrase,
                          tc_identity_file *file)
{
    *file = (tc_identity_file){.has_passphrase = passphrase != NULL};
    tc_public_id_format(&keys->public_key, file->id);
    tc_identity_file_set_log(file, log);
    const tc_secret *newest = tc_keys_seed(keys, keys->key_number);
    if (passphrase == NULL) {
        file->seed = *newest;
        return TC_OK;
    }
    return passphrase[0] != '\0' ? tc_passphrase_lock(passphrase, file->id, newest, &file->locked)
                                 : TC_FAIL(TC_ERR_INVALID, "a passphrase cannot be empty");
}

static tc_status store_first(tc_identity *identity, const char *passphrase)
{
    TC_TRY(describe(&identity->keys, (tc_bytes){0}, passphrase, &identity->file));
    TC_TRY(tc_file_make_directory(tc_buf_text(&identity->home)));
    return tc_identity_file_write(&identity->file, tc_identity_path(identity), false);
}

static tc_status generate(tc_identity *identity, const char *passphrase)
{
    tc_secret seed;
    tc_random(&seed, sizeof seed);
    tc_keys_from_seed(&seed, &identity->keys);
    TC_WIPE(seed);
    return store_first(identity, passphrase);
}

tc_status tc_identity_create(const char *home, tc_identity **identity)
{
    tc_status status = locate(home, identity);
    TC_THEN(status, generate(*identity, NULL));
    return keep_if_ok(status, identity);
}

tc_status tc_identity_create_protected(const char *home, const char *passphrase,
                                       tc_identity **identity)
{
    tc_status status = locate(home, identity);
    TC_THEN(status, generate(*identity, passphrase != NULL ? passphrase : ""));
    return keep_if_ok(status, identity);
}

static tc_status read_file(tc_identity *identity)
{
    const char *path = tc_identity_path(identity);
    TC_TRY(tc_identity_file_read(path, &identity->file));
    identity->locked = identity->file.has_passphrase;
    return identity->locked ? TC_OK
                            : tc_identity_file_keys(&identity->file, path, NULL, &identity->keys);
}

/* A new identity there would not get the old one's data back. */
static tc_status explain_absence(tc_identity *identity)
{
    tc_buf seen = {0};
    tc_buf_printf(&seen, "%s/seen", tc_buf_text(&identity->home));
    bool was_used = access(tc_buf_text(&seen), F_OK) == 0;
    tc_buf_free(&seen);
    if (was_used) {
        return TC_FAIL_FOR(TC_CAUSE_NONE, TC_ERR_NOT_FOUND,
                           "%s is missing from a home that has been used; restore it from a backup",
                           tc_identity_path(identity));
    }
    return TC_FAIL_FOR(TC_CAUSE_NO_IDENTITY, TC_ERR_NOT_FOUND, "there is no identity at %s",
                       tc_identity_path(identity));
}

tc_status tc_identity_open(const char *home, tc_identity **identity)
{
    tc_status status = locate(home, identity);
    TC_THEN(status, read_file(*identity));
    if (status == TC_ERR_NOT_FOUND) {
        status = explain_absence(*identity);
    }
    return keep_if_ok(status, identity);
}

tc_status tc_identity_load(const char *home, tc_identity **identity)
{
    TC_TRY(tc_identity_open(home, identity));
    return keep_if_ok(tc_identity_unlock(*identity, tc_environment("TIMECRYPT_PASSPHRASE")),
                      identity);
}

bool tc_identity_is_locked(const tc_identity *identity)
{
    return identity->locked;
}

tc_status tc_identity_unlock(tc_identity *identity, const char *passphrase)
{
    if (identity->locked && passphrase != NULL) {
        TC_TRY(tc_identity_file_keys(&identity->file, tc_identity_path(identity), passphrase,
                                     &identity->keys));
        identity->locked = false;
    }
    return need_unlocked(identity);
}

/* Writes to a home, unless that could lose another identity. */
static tc_status replace_own(const tc_identity_file *file, const char *path)
{
    tc_identity_file present;
    tc_status status = tc_identity_file_read(path, &present);
    bool same = strcmp(present.id, file->id) == 0;
    bool is_newer =
        same && tc_identity_file_log(&present).sequence > tc_identity_file_log(file).sequence;
    TC_WIPE(present);
    if (status == TC_ERR_NOT_FOUND) {
        return tc_identity_file_write(file, path, false);
    }
    if (!same) {
        return TC_FAIL_FOR(TC_CAUSE_OTHER_IDENTITY, TC_ERR_EXISTS,
                           "%s %s another identity, and was left as it is", path,
                           status == TC_OK ? "holds" : "may hold");
    }
    if (is_newer) {
        return TC_FAIL(TC_ERR_EXISTS, "%s is from after a later rotation, and was left as it is",
                       path);
    }
    /* Replacing a link would leave the old copy behind, perhaps without a passphrase. */
    char *target = realpath(path, NULL);
    status =
        target != NULL ? tc_identity_file_write(file, target, true) : tc_file_error("find", path);
    free(target);
    return status;
}

static tc_status store(tc_identity *identity, const tc_keys *keys, tc_bytes log,
                       const char *passphrase)
{
    tc_identity_file file;
    tc_status status = describe(keys, log, passphrase, &file);
    TC_THEN(status, replace_own(&file, tc_identity_path(identity)));
    if (status == TC_OK) {
        identity->file = file;
    }
    TC_WIPE(file);
    return status;
}

tc_status tc_identity_set_passphrase(tc_identity *identity, const char *passphrase)
{
    TC_TRY(tc_identity_need_keys(identity));
    return store(identity, &identity->keys, tc_identity_file_log(&identity->file).bytes,
                 passphrase);
}

tc_status tc_identity_check_passphrase(const tc_identity *identity, const char *passphrase)
{
    if (!identity->file.has_passphrase) {
        return TC_OK;
    }
    tc_keys keys;
    tc_status status =
        passphrase != NULL
            ? tc_identity_file_keys(&identity->file, tc_identity_path(identity), passphrase, &keys)
            : TC_FAIL(TC_ERR_DENIED, "%s has a passphrase", tc_identity_path(identity));
    TC_WIPE(keys);
    return status;
}

tc_status tc_identity_store_keys(tc_identity *identity, const tc_keys *keys, tc_bytes log,
                                 const char *passphrase)
{
    TC_TRY(store(identity, keys, log, identity->file.has_passphrase ? passphrase : NULL));
    identity->keys = *keys;
    return TC_OK;
}

tc_status tc_identity_store_log(tc_identity *identity, tc_bytes log)
{
    tc_identity_file_set_log(&identity->file, log);
    return replace_own(&identity->file, tc_identity_path(identity));
}

static tc_status take_first_key(const char *path, tc_identity *identity)
{
    tc_identity_file file;
    tc_keys recovery_key;
    tc_key_secrets secrets = {0};
    tc_status status = tc_identity_file_read_recovery_key(path, &file, &recovery_key);
    tc_key_log log = tc_identity_file_log(&file);
    if (TC_THEN(status, tc_key_secrets_unbox(&log, &log.administrator_box, &recovery_key,
                                             &secrets)) == TC_OK) {
        tc_key_secrets_to_keys(&secrets, &identity->keys);
    }
    TC_WIPE(file);
    TC_WIPE(recovery_key);
    tc_key_secrets_free(&secrets);
    return status;
}

tc_status tc_identity_create_from_recovery_key(const char *home, const char *path,
                                               tc_identity **identity)
{
    tc_status status = locate(home, identity);
    TC_THEN(status, take_first_key(path, *identity));
    TC_THEN(status, store_first(*identity, NULL));
    return keep_if_ok(status, identity);
}

tc_status tc_identity_backup(const tc_identity *identity, const char *path)
{
    tc_status status = tc_identity_file_write(&identity->file, path, false);
    if (status != TC_ERR_EXISTS) {
        return status;
    }
    tc_identity_file present;
    bool same = tc_identity_file_read(path, &present) == TC_OK &&
                tc_identity_file_equal(&present, &identity->file);
    TC_WIPE(present);
    return same ? TC_OK
                : TC_FAIL(status, "%s already exists, and was left as it is; choose another name",
                          path);
}

tc_status tc_identity_open_backup(const char *path, tc_identity **identity)
{
    TC_TRY(TC_NEW(*identity, 1));
    tc_buf_printf(&(*identity)->path, "%s", path);
    tc_buf_text(&(*identity)->path);
    tc_status status = tc_buf_status(&(*identity)->path);
    TC_THEN(status, read_file(*identity));
    /* Here the file is the caller's input. */
    bool unusable = status == TC_ERR_NOT_FOUND || status == TC_ERR_IO;
    return keep_if_ok(unusable ? TC_ERR_INVALID : status, identity);
}

static void swap_text(tc_buf *a, tc_buf *b)
{
    tc_buf former = *a;
    *a = *b;
    *b = former;
}

tc_status tc_identity_restore(tc_identity *identity, const char *home)
{
    TC_TRY(need_unlocked(identity));
    tc_identity *place = NULL;
    tc_status status = locate(home, &place);
    TC_THEN(status, tc_file_make_directory(tc_buf_text(&place->home)));
    TC_THEN(status, replace_own(&identity->file, tc_identity_path(place)));
    if (status == TC_OK) {
        swap_text(&identity->home, &place->home);
        swap_text(&identity->path, &place->path);
    }
    tc_identity_free(place);
    return status;
}

const char *tc_identity_id(const tc_identity *identity)
{
    return identity->file.id;
}

const char *tc_identity_path(const tc_identity *identity)
{
    return (const char *)identity->path.data;
}

void tc_identity_free(tc_identity *identity)
{
    if (identity != NULL) {
        tc_buf_free(&identity->home);
        tc_buf_free(&identity->path);
        TC_WIPE(*identity);
        free(identity);
    }
}
