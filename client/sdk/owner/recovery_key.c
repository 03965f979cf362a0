#include "client/sdk/owner/recovery_key.h"

#include <unistd.h>

#include "client/sdk/session/key_logs.h"

tc_status tc_recovery_key_read(const tc_client *client, const char *path, tc_recovery_key *key)
{
    TC_TRY(tc_identity_file_read_recovery_key(path, &key->file, &key->keys));
    return TC_SAME(tc_identity_file_log(&key->file).id, client->keys.public_key)
               ? TC_OK
               : TC_FAIL_FOR(TC_CAUSE_OTHER_IDENTITY, TC_ERR_INVALID,
                             "%s is the recovery key of %s, and this home holds another identity",
                             path, key->file.id);
}

static tc_status another_is_pinned(void)
{
    return TC_FAIL(TC_ERR_EXISTS,
                   "this identity already has another recovery key, which cannot be "
                   "changed. If you did not make it, someone else controls the identity");
}

/* ---- Pinning ---- */

static tc_status make_key(const tc_client *client, tc_recovery_key *key)
{
    tc_key_secrets secrets = {0};
    tc_key_log pinned;
    tc_buf pin = {0}, log = {0};
    key->file = (tc_identity_file){.is_recovery_key = true};
    tc_public_id_format(&client->keys.public_key, key->file.id);
    tc_random(&key->file.seed, sizeof key->file.seed);
    tc_keys_from_seed(&key->file.seed, &key->keys);
    tc_status status = tc_key_secrets_add(&secrets, &client->keys.seed);
    TC_THEN(status, tc_key_secrets_pin(&client->keys, false, &key->keys.public_key, &pin, &pinned));
    if (TC_THEN(status, tc_key_secrets_sign(&(tc_key_entry){&pinned, .secrets = &secrets},
                                            &key->keys, &log)) == TC_OK) {
        tc_identity_file_set_log(&key->file, tc_buf_view(&log));
    }
    tc_key_secrets_free(&secrets);
    tc_buf_free(&pin);
    tc_buf_free(&log);
    return status;
}

/* The file comes first, so that no pin is without its key. */
static tc_status pin(tc_client *client, const char *path, const tc_key_log *known,
                     tc_recovery_key *key)
{
    bool is_new = access(path, F_OK) != 0;
    if (is_new && known->bytes.len > 0) {
        return another_is_pinned();
    }
    if (is_new) {
        TC_TRY(make_key(client, key));
        TC_TRY(tc_identity_file_write(&key->file, path, false));
    } else if (tc_recovery_key_read(client, path, key) != TC_OK) {
        return TC_FAIL(TC_ERR_EXISTS,
                       "%s already exists, and was left as it is; choose another name", path);
    }
    tc_key_log first = tc_identity_file_log(&key->file);
    tc_status status =
        !tc_key_log_agrees(&first, known)
            ? TC_ERR_CONFLICT
            : tc_key_logs_send(client, known->bytes.len > 0 ? known->bytes : first.bytes);
    if (status == TC_ERR_CONFLICT && is_new) {
        unlink(path);
    }
    return status == TC_ERR_CONFLICT ? another_is_pinned()
           : status != TC_OK ? TC_FAIL(status, "%s may not be pinned yet, so repeat this: %s", path,
                                       tc_last_error())
                             : TC_OK;
}

tc_status tc_client_pin_recovery_key(tc_client *client, const char *path)
{
    tc_held_log known = {0};
    tc_recovery_key key;
    tc_status status = tc_client_need_identity(client);
    TC_THEN(status, tc_key_logs_read(client, &client->keys.public_key, &known));
    TC_THEN(status, pin(client, path, &known.log, &key));
    TC_WIPE(key);
    tc_buf_free(&known.bytes);
    return status;
}

/* ---- Later entries ---- */

typedef struct {
    tc_held_log last;
    tc_key_secrets secrets;
    tc_buf log;
} appending;

static void free_appending(appending *a)
{
    tc_buf_free(&a->last.bytes);
    tc_key_secrets_free(&a->secrets);
    tc_buf_free(&a->log);
}

/* A server that was restored may have no log. The key's own file has the first. */
static tc_status append(const tc_recovery_key *key, tc_client *client, bool adds_key, appending *a)
{
    tc_key_log first = tc_identity_file_log(&key->file);
    TC_TRY(tc_key_logs_read(client, &client->keys.public_key, &a->last));
    const tc_key_log *last = a->last.bytes.len > 0 ? &a->last.log : &first;
    if (!tc_key_log_agrees(&first, last)) {
        return another_is_pinned();
    }
    if (!adds_key && last->key_number != client->keys.key_number) {
        return TC_FAIL(TC_ERR_DENIED, "another rotation has replaced this one's key");
    }
    TC_TRY(tc_key_secrets_unbox(last, &last->administrator_box, &key->keys, &a->secrets));
    if (adds_key && last->key_number == TC_MAX_ROTATIONS && last->oldest < last->key_number) {
        /* Or the owner's streams would refuse changes for ever. */
        TC_WARN(tc_anchor_store_warnings(client->anchors), TC_CAUSE_NONE,
                "your id has had its last key, so this finishes that rotation and replaces no key");
    } else if (adds_key) {
        TC_TRY(tc_key_secrets_add(&a->secrets, NULL));
    }
    TC_TRY(tc_key_secrets_sign(
        &(tc_key_entry){last, &a->secrets, .oldest = adds_key ? last->oldest : last->key_number},
        &key->keys, &a->log));
    tc_status status = tc_key_logs_send(client, tc_buf_view(&a->log));
    return status != TC_ERR_CONFLICT
               ? status
               : TC_FAIL(TC_ERR_VERIFY,
                         "the server's key log is not one that this rotation follows; if "
                         "another rotation is under way, repeat this one afterwards");
}

tc_status tc_recovery_key_rotate(const tc_recovery_key *key, tc_identity *identity,
                                 tc_client *client, const char *passphrase)
{
    appending a = {0};
    tc_keys keys;
    tc_status status = tc_identity_check_passphrase(identity, passphrase);
    if (TC_THEN(status, append(key, client, true, &a)) == TC_OK) {
        tc_key_secrets_to_keys(&a.secrets, &keys);
        tc_client_take_keys(client, &keys);
        status = tc_identity_store_keys(identity, &keys, tc_buf_view(&a.log), passphrase);
    }
    TC_WIPE(keys);
    free_appending(&a);
    return status;
}

tc_status tc_recovery_key_retire(const tc_recovery_key *key, tc_identity *identity,
                                 tc_client *client)
{
    appending a = {0};
    tc_status status = append(key, client, false, &a);
    TC_THEN(status, tc_identity_store_log(identity, tc_buf_view(&a.log)));
    free_appending(&a);
    return status;
}
