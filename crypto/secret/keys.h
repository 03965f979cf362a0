/* keys: everything that an identity's seed yields.
 *
 *   signing seed = mac(seed, "timecrypt v1 signing")
 *   name tag     = mac(seed, "timecrypt v1 name", canonical name)                   16 bytes
 *   generation   = mac(seed, "timecrypt v1 generation", stream id | nonce)
 *   local key    = mac(seed, "timecrypt v1 local")                                  16 bytes
 *
 * Each rotation adds a seed (crypto/public/key_log.h). The id and name tags stay those of the
 * first.
 */
#ifndef TC_CRYPTO_SECRET_KEYS_H
#define TC_CRYPTO_SECRET_KEYS_H

#include "crypto/public/key_log.h"
#include "crypto/public/public_id.h"
#include "crypto/secret/generation.h"

#include <stddef.h>

/* Wipe it after use. Whatever signs with it, or opens a box, uses key number 0. */
typedef struct {
    tc_secret seed;
    tc_public_key public_key; /* the id */
    uint8_t signing_key[64];

    struct tc_key_directory *directory; /* the key logs that its holder knows; may be NULL */
    uint32_t key_number;                /* of the newest seed */
    tc_secret later_seeds[TC_MAX_ROTATIONS];
} tc_keys;

/* Of an identity that has not rotated. */
void tc_keys_from_seed(const tc_secret *seed, tc_keys *keys);

static inline const tc_secret *tc_keys_seed(const tc_keys *keys, uint32_t number)
{
    TC_ASSERT(number <= keys->key_number);
    return number > 0 ? &keys->later_seeds[number - 1] : &keys->seed;
}

/* One of an identity's keys by itself: the identity's own for number 0, and otherwise `scratch`,
 * which the caller wipes. */
static inline const tc_keys *tc_keys_numbered(const tc_keys *keys, uint32_t number,
                                              tc_keys *scratch)
{
    if (number > 0) {
        tc_keys_from_seed(tc_keys_seed(keys, number), scratch);
    }
    return number > 0 ? scratch : keys;
}

/* Wipes keys that tc_keys_from_seed has made, which have no later seeds. */
static inline void tc_keys_wipe_first(tc_keys *keys)
{
    tc_wipe(keys, offsetof(tc_keys, later_seeds));
}

/* Appends a signature over the buffer's contents. */
TC_MUST_CHECK tc_status tc_keys_sign(const tc_keys *keys, const char *label, tc_buf *message);

/* Appends a signature over a hash that already has its label. */
TC_MUST_CHECK tc_status tc_keys_sign_hash(const tc_keys *keys, const tc_hash *hash, tc_buf *out);

/* For what the identity seals for itself alone. */
void tc_keys_local_key(const tc_secret *seed, tc_block *key);

tc_stream_id tc_keys_name_tag(const tc_keys *keys, const char *canonical_name);
void tc_keys_generation(const tc_secret *seed, const tc_stream_id *stream, const tc_block *nonce,
                        tc_secret *generation);

/* Compares secrets in constant time. */
bool tc_secrets_equal(tc_bytes a, tc_bytes b);

#endif
