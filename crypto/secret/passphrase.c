#include "crypto/secret/passphrase.h"

#include <sodium.h>

/* The cost is paid by every command. The bounds keep a damaged file from taking the machine. */
enum {
    PASSES = 3,
    MEMORY_KIB = 64 << 10,
    MAX_PASSES = 16,
    MIN_MEMORY_KIB = 8 << 10,
    MAX_MEMORY_KIB = 1 << 20
};

bool tc_passphrase_cost_is_bounded(const tc_locked_seed *locked)
{
    return locked->passes >= 1 && locked->passes <= MAX_PASSES &&
           locked->memory_kib >= MIN_MEMORY_KIB && locked->memory_kib <= MAX_MEMORY_KIB;
}

static tc_status derive(const char *passphrase, const tc_locked_seed *locked, tc_secret *key)
{
    TC_ASSERT(tc_passphrase_cost_is_bounded(locked));
    return crypto_pwhash(key->bytes, sizeof *key, passphrase, strlen(passphrase),
                         locked->sealed.salt, (uint64_t)locked->passes,
                         (size_t)locked->memory_kib * 1024, crypto_pwhash_ALG_ARGON2ID13) == 0
               ? TC_OK
               : TC_NO_MEMORY();
}

tc_status tc_passphrase_lock(const char *passphrase, const char *id, const tc_secret *seed,
                             tc_locked_seed *locked)
{
    tc_secret key;
    tc_sodium_start();
    *locked = (tc_locked_seed){.passes = PASSES, .memory_kib = MEMORY_KIB};
    randombytes_buf(locked->sealed.salt, sizeof locked->sealed.salt);
    randombytes_buf(locked->sealed.nonce, sizeof locked->sealed.nonce);
    TC_TRY(derive(passphrase, locked, &key));
    crypto_aead_xchacha20poly1305_ietf_encrypt(locked->sealed.box, NULL, seed->bytes, sizeof *seed,
                                               (const uint8_t *)id, strlen(id), NULL,
                                               locked->sealed.nonce, key.bytes);
    TC_WIPE(key);
    return TC_OK;
}

tc_status tc_passphrase_unlock(const char *passphrase, const char *id, const tc_locked_seed *locked,
                               tc_secret *seed)
{
    tc_secret key;
    tc_sodium_start();
    TC_TRY(derive(passphrase, locked, &key));
    int result = crypto_aead_xchacha20poly1305_ietf_decrypt(
        seed->bytes, NULL, NULL, locked->sealed.box, sizeof locked->sealed.box, (const uint8_t *)id,
        strlen(id), locked->sealed.nonce, key.bytes);
    TC_WIPE(key);
    return result == 0 ? TC_OK
                       : TC_FAIL(TC_ERR_DENIED, "the passphrase is wrong, or the file is damaged");
}
