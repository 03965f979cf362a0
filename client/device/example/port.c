/* port: the primitives of timecrypt_port.h, from Mbed TLS and libsodium. */
#include "client/device/example/mbedtls_config.h"
#include "client/device/timecrypt_port.h"

#include <mbedtls/aes.h>
#include <mbedtls/gcm.h>
#include <mbedtls/platform_util.h>
#include <sodium/crypto_auth_hmacsha256.h>
#include <sodium/crypto_sign_ed25519.h>
#include <sodium/utils.h>
#include <string.h>

/* Only one primitive runs at a time, apart from a hash. Each library wipes its own. */
static mbedtls_aes_context aes;
static mbedtls_gcm_context gcm;
static crypto_auth_hmacsha256_state hash_state;
static bool keyed;

static void require(bool condition)
{
    if (!condition) {
        __builtin_trap();
    }
}

void *port_take_context(size_t count, size_t item_bytes)
{
    require(count * item_bytes <= sizeof aes);
    return memset(&aes, 0, sizeof aes);
}

void port_leave_context(void *context)
{
    (void)context;
}

void sodium_memzero(void *const pnt, const size_t len)
{
    mbedtls_platform_zeroize(pnt, len);
}

void tc_port_aes128(const uint8_t key[16], const uint8_t *in, size_t blocks, uint8_t *out)
{
    mbedtls_aes_init(&aes);
    require(mbedtls_aes_setkey_enc(&aes, key, 128) == 0);
    for (size_t at = 0; at < 16 * blocks; at += 16) {
        require(mbedtls_aes_crypt_ecb(&aes, MBEDTLS_AES_ENCRYPT, in + at, out + at) == 0);
    }
    mbedtls_aes_free(&aes);
}

void tc_port_gcm_seal(const uint8_t key[16], const uint8_t *context, size_t context_bytes,
                      uint8_t *data, size_t data_bytes, uint8_t tag[16])
{
    static const uint8_t nonce[12];
    mbedtls_gcm_init(&gcm);
    require(mbedtls_gcm_setkey(&gcm, MBEDTLS_CIPHER_ID_AES, key, 128) == 0 &&
            mbedtls_gcm_crypt_and_tag(&gcm, MBEDTLS_GCM_ENCRYPT, data_bytes, nonce, sizeof nonce,
                                      context, context_bytes, data, data, 16, tag) == 0);
    mbedtls_gcm_free(&gcm);
}

void tc_port_sha256_begin(const uint8_t *key)
{
    keyed = key != NULL;
    keyed ? crypto_auth_hmacsha256_init(&hash_state, key, 32)
          : crypto_hash_sha256_init(&hash_state.ictx);
}

void tc_port_sha256_add(const uint8_t *data, size_t len)
{
    keyed ? crypto_auth_hmacsha256_update(&hash_state, data, len)
          : crypto_hash_sha256_update(&hash_state.ictx, data, len);
}

void tc_port_sha256_end(uint8_t hash[32])
{
    keyed ? crypto_auth_hmacsha256_final(&hash_state, hash)
          : crypto_hash_sha256_final(&hash_state.ictx, hash);
}

bool tc_port_ed25519_sign(const uint8_t key[64], const uint8_t message[32], uint8_t signature[64])
{
    return crypto_sign_ed25519_detached(signature, NULL, message, 32, key) == 0;
}
