#include "crypto/signature.h"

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
    tc_sodium_start();
    tc_bytes content = tc_bytes_at(message.data, message.len - TC_SIGNATURE_BYTES);
    tc_hash hash = TC_HASH(label, content);
    return crypto_sign_verify_detached(content.data + content.len, hash.bytes, sizeof hash.bytes,
                                       signer->bytes) == 0;
}
