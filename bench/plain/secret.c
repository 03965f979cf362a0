/* secret: stand-ins for everything that handles keys. Keys are zeros and sealing is a copy.
 * Signatures, MACs and a digest's tags keep their places in the formats, as zeros. */
#include "base/clock.h"
#include "bench/plain/stand_in.h"
#include "bench/walk.h"
#include "crypto/secret/box.h"
#include "crypto/secret/heac.h"
#include "crypto/secret/passphrase.h"
#include "crypto/secret/salt.h"
#include "crypto/secret/seal.h"
#include "crypto/secret/treekd.h"

/* NOLINTBEGIN(misc-unused-parameters) */

static tc_status copy(tc_bytes in, tc_buf *out)
{
    tc_buf_put(out, in);
    return tc_buf_status(out);
}

/* ---- Keys ---- */

/* Identities and the pauses between retries still have to differ. */
TC_STAND_IN(void, tc_random)(void *out, size_t len)
{
    static _Thread_local uint64_t state;
    if (state == 0) {
        state = (uint64_t)tc_clock_now_ns() ^ (uintptr_t)&state;
    }
    for (size_t at = 0; at < len; at += 8) {
        uint64_t word = tc_splitmix(&state);
        memcpy((uint8_t *)out + at, &word, TC_MIN(len - at, sizeof word));
    }
}

TC_STAND_IN(void, tc_aes_encrypt)
(const tc_block *key, const tc_block *in, size_t count, tc_block *out)
{
    memset(out, 0, count * sizeof *out);
}

TC_STAND_IN(bool, tc_tree_key)(tc_tree *tree, int64_t window, tc_key_purpose purpose, tc_block *key)
{
    *key = (tc_block){0};
    return true;
}

TC_STAND_IN(void, tc_keys_from_seed)(const tc_secret *seed, tc_keys *keys)
{
    *keys = (tc_keys){.seed = *seed};
    memcpy(&keys->public_key, seed, sizeof keys->public_key);
}

TC_STAND_IN(tc_stream_id, tc_keys_name_tag)(const tc_keys *keys, const char *canonical_name)
{
    tc_hash hash = TC_HASH("name", tc_bytes_text(canonical_name));
    tc_stream_id tag;
    memcpy(&tag, &hash, sizeof tag);
    return tag;
}

static const uint8_t blank_signature[TC_SIGNATURE_BYTES];

TC_STAND_IN(tc_status, tc_keys_sign)(const tc_keys *keys, const char *label, tc_buf *message)
{
    return copy(TC_BYTES_OF(blank_signature), message);
}

TC_STAND_IN(tc_status, tc_keys_sign_hash)(const tc_keys *keys, const tc_hash *hash, tc_buf *out)
{
    return copy(TC_BYTES_OF(blank_signature), out);
}

TC_STAND_IN(bool, tc_secrets_equal)(tc_bytes a, tc_bytes b)
{
    return tc_bytes_equal(a, b);
}

/* Runs of windows begin and end where they would, without the guard against forks. */
TC_STAND_IN(bool, tc_salt_allows)(const tc_salt *salt, int64_t window)
{
    return window >= salt->next_window && salt->process != 0;
}

TC_STAND_IN(tc_block, tc_salt_take)(tc_salt *salt, int64_t window)
{
    if (!plain_tc_salt_allows(salt, window)) {
        plain_tc_random(&salt->value, sizeof salt->value);
        salt->process = 1;
    }
    salt->next_window = window + 1;
    return salt->value;
}

TC_STAND_IN(tc_status, tc_passphrase_lock)
(const char *passphrase, const char *id, const tc_secret *seed, tc_locked_seed *locked)
{
    return TC_FAIL(TC_ERR_INVALID, "a build without cryptography has no passphrases");
}

TC_STAND_IN(tc_status, tc_passphrase_unlock)
(const char *passphrase, const char *id, const tc_locked_seed *locked, tc_secret *seed)
{
    return TC_FAIL(TC_ERR_INVALID, "a build without cryptography has no passphrases");
}

/* ---- Sealing ---- */

TC_STAND_IN(tc_status, tc_seal)
(const tc_block *key, uint64_t number, tc_bytes context, tc_bytes plain, tc_buf *out)
{
    return copy(plain, out);
}

TC_STAND_IN(tc_status, tc_unseal)
(const tc_block *key, uint64_t number, tc_bytes context, tc_bytes sealed, tc_buf *out)
{
    return copy(sealed, out);
}

TC_STAND_IN(tc_status, tc_seal_salted)
(const tc_block *key, tc_bytes context, tc_bytes plain, tc_buf *out)
{
    return copy(plain, out);
}

TC_STAND_IN(tc_status, tc_unseal_salted)
(const tc_block *key, tc_bytes context, tc_bytes sealed, tc_buf *out)
{
    return copy(sealed, out);
}

TC_STAND_IN(tc_status, tc_box_seal)(const tc_public_key *reader, tc_bytes plain, tc_buf *out)
{
    return copy(plain, out);
}

TC_STAND_IN(tc_status, tc_box_open)(const tc_keys *reader, tc_bytes box, tc_buf *out)
{
    return copy(box, out);
}

/* ---- Digests ---- */

TC_STAND_IN(void, tc_heac_multipliers)
(const tc_block *mac_key, const tc_heac_shape *shape, tc_heac_vector *z)
{
}

TC_STAND_IN(void, tc_heac_add_mask)
(const tc_block *opening_key, const tc_block *closing_key, const tc_block *salt,
 const tc_heac_shape *shape, tc_heac_vector *mask)
{
}

TC_STAND_IN(void, tc_heac_encrypt)
(const tc_heac_shape *shape, const tc_heac_vector *z, const tc_heac_vector *mask,
 const tc_heac_vector *plain, uint8_t *digest)
{
    size_t count = tc_heac_elements(shape), each = shape->column_elements;
    for (size_t start = 0; start < count; start += each) {
        for (size_t i = start; i < start + each; i++) {
            tc_field_store(digest + i * TC_FIELD_BYTES, i + 1 < start + each ? plain->at[i] : 0);
        }
    }
}

TC_STAND_IN(bool, tc_heac_decrypt)
(const tc_heac_shape *shape, const tc_heac_vector *z, const tc_heac_vector *mask, tc_bytes digest,
 tc_heac_vector *plain)
{
    size_t count = tc_heac_elements(shape);
    if (digest.len != count * TC_FIELD_BYTES) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        plain->at[i] = tc_load_u128(digest.data + i * TC_FIELD_BYTES);
    }
    return true;
}

TC_STAND_IN(void, tc_heac_add_writers_tags)
(const tc_heac_shape *shape, const tc_heac_writers_keys *keys, const uint8_t *digest,
 uint8_t *tagged)
{
    size_t len = shape->column_elements * TC_FIELD_BYTES;
    for (size_t i = 0; i * shape->column_elements < tc_heac_elements(shape); i++) {
        memcpy(tagged + i * (len + TC_FIELD_BYTES), digest + i * len, len);
        tc_field_store(tagged + i * (len + TC_FIELD_BYTES) + len, 0);
    }
}

TC_STAND_IN(bool, tc_heac_remove_writers_tags)
(const tc_heac_shape *shape, const tc_heac_writers_keys *keys, tc_bytes tagged, uint8_t *digest)
{
    size_t len = shape->column_elements * TC_FIELD_BYTES;
    if (tagged.len != tc_heac_tagged_elements(shape) * TC_FIELD_BYTES) {
        return false;
    }
    for (size_t i = 0; i * shape->column_elements < tc_heac_elements(shape); i++) {
        memcpy(digest + i * len, tagged.data + i * (len + TC_FIELD_BYTES), len);
    }
    return true;
}

/* NOLINTEND(misc-unused-parameters) */
