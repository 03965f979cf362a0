/* aes: AES-128 as a PRF on blocks, with a new key for each call.
 *
 * Key trees change key at every step, and OpenSSL's rekeying costs several times the encryption,
 * so AES-NI is used where the processor has it. Setting TIMECRYPT_PORTABLE=1 turns that off. */
#ifndef TC_CRYPTO_SECRET_AES_H
#define TC_CRYPTO_SECRET_AES_H

#include "base/bytes.h"

/* A key or a block: the output of one step is the key of the next. */
typedef struct {
    uint8_t bytes[16];
} tc_block;

typedef void tc_aes_function(const tc_block *key, const tc_block *in, size_t count, tc_block *out);

/* `out` may be `in`, or the key. */
tc_aes_function tc_aes_encrypt;

/* The two implementations. The second is NULL where the processor lacks it. */
tc_aes_function tc_aes_encrypt_portable;
tc_aes_function *tc_aes_native(void);

static inline tc_block tc_block_of(uint64_t low, uint64_t high)
{
    tc_block block;
    tc_store_u64(block.bytes, low);
    tc_store_u64(block.bytes + 8, high);
    return block;
}

/* Bytes from the operating system's generator. */
void tc_random(void *out, size_t len);

#endif
