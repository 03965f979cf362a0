#include "crypto/secret/keys.h"

#include <sodium.h>

void tc_keys_from_seed(const tc_secret *seed, tc_keys *keys)
{
    tc_secret signing_seed;
    tc_sodium_start();
    keys->seed = *seed;
    keys->directory = NULL;
    keys->key_number = 0;
    TC_MAC(seed, signing_seed, "timecrypt v1 signing", tc_bytes_text(""));
    crypto_sign_seed_keypair(keys->public_key.bytes, keys->signing_key, signing_seed.bytes);
    TC_WIPE(signing_seed);
}

tc_status tc_keys_sign(const tc_keys *keys, const char *label, tc_buf *message)
{
    tc_hash hash = TC_HASH(label, tc_buf_view(message));
    return tc_keys_sign_hash(keys, &hash, message);
}

tc_status tc_keys_sign_hash(const tc_keys *keys, const tc_hash *hash, tc_buf *out)
{
    uint8_t *signature = tc_buf_extend(out, TC_SIGNATURE_BYTES);
    TC_TRY(tc_buf_status(out));
    crypto_sign_detached(signature, NULL, hash->bytes, sizeof hash->bytes, keys->signing_key);
    return TC_OK;
}

void tc_keys_local_key(const tc_secret *seed, tc_block *key)
{
    tc_mac_parts(seed, "timecrypt v1 local", NULL, 0, key, sizeof *key);
}

tc_stream_id tc_keys_name_tag(const tc_keys *keys, const char *canonical_name)
{
    tc_stream_id tag;
    TC_MAC(&keys->seed, tag, "timecrypt v1 name", tc_bytes_text(canonical_name));
    return tag;
}

void tc_keys_generation(const tc_secret *seed, const tc_stream_id *stream, const tc_block *nonce,
                        tc_secret *generation)
{
    TC_MAC(seed, *generation, "timecrypt v1 generation", TC_BYTES_OF(*stream), TC_BYTES_OF(*nonce));
}

bool tc_secrets_equal(tc_bytes a, tc_bytes b)
{
    return a.len == b.len && sodium_memcmp(a.data, b.data, a.len) == 0;
}
