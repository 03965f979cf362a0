/* keys: everything that an identity's seed yields.
 *
 *   signing seed = mac(seed, "timecrypt v1 signing")
 *   name tag     = mac(seed, "timecrypt v1 name", canonical name)                   16 bytes
 *   generation   = mac(seed, "timecrypt v1 generation", stream id | nonce)
 *   local key    = mac(seed, "timecrypt v1 local")                                  16 bytes
 */
#ifndef TC_CRYPTO_SECRET_KEYS_H
#define TC_CRYPTO_SECRET_KEYS_H

#include "crypto/public/public_id.h"
#include "crypto/public/signature.h"
#include "crypto/secret/generation.h"

/* Wipe it after use. */
typedef struct {
    tc_secret seed;
    tc_public_key public_key;
    uint8_t signing_key[64];
} tc_keys;

void tc_keys_from_seed(const tc_secret *seed, tc_keys *keys);

/* Appends a signature over the buffer's contents. */
TC_MUST_CHECK tc_status tc_keys_sign(const tc_keys *keys, const char *label, tc_buf *message);

/* Appends a signature over a hash that already has its label. */
TC_MUST_CHECK tc_status tc_keys_sign_hash(const tc_keys *keys, const tc_hash *hash, tc_buf *out);

/* For what the identity seals for itself alone. */
void tc_keys_local_key(const tc_keys *keys, tc_block *key);

tc_stream_id tc_keys_name_tag(const tc_keys *keys, const char *canonical_name);
void tc_keys_generation(const tc_keys *keys, const tc_stream_id *stream, const tc_block *nonce,
                        tc_secret *generation);

/* Compares secrets in constant time. */
bool tc_secrets_equal(tc_bytes a, tc_bytes b);

#endif
