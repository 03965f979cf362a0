/* passphrase: locks an identity's seed.
 *
 *   key = Argon2id(passphrase, salt, passes, memory)
 *   box = XChaCha20-Poly1305(key, nonce, seed), with the public id as associated data */
#ifndef TC_CRYPTO_SECRET_PASSPHRASE_H
#define TC_CRYPTO_SECRET_PASSPHRASE_H

#include "crypto/public/signature.h"

typedef struct {
    int64_t passes, memory_kib;
    struct {
        uint8_t salt[16], nonce[24], box[sizeof(tc_secret) + 16];
    } sealed;
} tc_locked_seed;

/* Whether a stored cost is one that this release will pay. */
bool tc_passphrase_cost_is_bounded(const tc_locked_seed *locked);

TC_MUST_CHECK tc_status tc_passphrase_lock(const char *passphrase, const char *id,
                                           const tc_secret *seed, tc_locked_seed *locked);

/* TC_ERR_DENIED for a wrong passphrase or an altered box. The cost must be bounded. */
TC_MUST_CHECK tc_status tc_passphrase_unlock(const char *passphrase, const char *id,
                                             const tc_locked_seed *locked, tc_secret *seed);

#endif
