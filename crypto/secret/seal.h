/* seal: authenticated encryption with AES-128-GCM.
 *
 * Every key is fresh, or derived from a salt that is used once. The few messages under one key
 * have distinct numbers; a nonce is a u64 number and four zero bytes. */
#ifndef TC_CRYPTO_SECRET_SEAL_H
#define TC_CRYPTO_SECRET_SEAL_H

#include "crypto/secret/aes.h"

#define TC_SEAL_OVERHEAD 16

/* Appends the ciphertext and its tag. `context` is authenticated and not stored. */
TC_MUST_CHECK tc_status tc_seal(const tc_block *key, uint64_t number, tc_bytes context,
                                tc_bytes plain, tc_buf *out);

/* Appends the plaintext, or fails with TC_ERR_VERIFY and appends nothing. */
TC_MUST_CHECK tc_status tc_unseal(const tc_block *key, uint64_t number, tc_bytes context,
                                  tc_bytes sealed, tc_buf *out);

/* For a key that seals any number of messages: each gets the key AES(key, salt) for a fresh
 * 16-byte salt, which is stored first. */
TC_MUST_CHECK tc_status tc_seal_salted(const tc_block *key, tc_bytes context, tc_bytes plain,
                                       tc_buf *out);
TC_MUST_CHECK tc_status tc_unseal_salted(const tc_block *key, tc_bytes context, tc_bytes sealed,
                                         tc_buf *out);

#endif
