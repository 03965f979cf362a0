#include "crypto/public/signature.h"

#include <sodium.h>

void tc_sodium_start(void)
{
    static _Thread_local bool started;
    if (!started) {
        TC_ASSERT(sodium_init() >= 0);
        started = true;
    }
}

bool tc_signature_is_valid(const tc_public_key *signer, const char *label, tc_bytes message)
{
    if (message.len < TC_SIGNATURE_BYTES) {
        return false;
    }
    tc_bytes content = tc_bytes_at(message.data, message.len - TC_SIGNATURE_BYTES);
    tc_hash hash = TC_HASH(label, content);
    return tc_signature_covers(signer, &hash,
                               tc_bytes_at(content.data + content.len, TC_SIGNATURE_BYTES));
}

bool tc_signature_covers(const tc_public_key *signer, const tc_hash *hash, tc_bytes signature)
{
    tc_sodium_start();
    return signature.len == TC_SIGNATURE_BYTES &&
           crypto_sign_verify_detached(signature.data, hash->bytes, sizeof hash->bytes,
                                       signer->bytes) == 0;
}

bool tc_signature_key_is_valid(const tc_public_key *key)
{
    tc_sodium_start();
    return crypto_core_ed25519_is_valid_point(key->bytes) == 1;
}
