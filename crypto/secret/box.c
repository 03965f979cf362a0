#include "crypto/secret/box.h"

#include <sodium.h>

tc_status tc_box_seal(const tc_public_key *reader, tc_bytes plain, tc_buf *out)
{
    uint8_t key[crypto_box_PUBLICKEYBYTES],
        *to = tc_buf_extend(out, plain.len + crypto_box_SEALBYTES);
    TC_TRY(tc_buf_status(out));
    tc_sodium_start();
    if (crypto_sign_ed25519_pk_to_curve25519(key, reader->bytes) != 0 ||
        crypto_box_seal(to, plain.data, plain.len, key) != 0) {
        return TC_FAIL(TC_ERR_INVALID, "that id is not a valid public key");
    }
    return TC_OK;
}

tc_status tc_box_open(const tc_keys *reader, tc_bytes box, tc_buf *out)
{
    uint8_t public_key[crypto_box_PUBLICKEYBYTES], secret_key[crypto_box_SECRETKEYBYTES];
    uint8_t *to = tc_buf_extend(out, box.len - TC_MIN(box.len, (size_t)crypto_box_SEALBYTES));
    TC_TRY(tc_buf_status(out));
    bool opened = crypto_sign_ed25519_pk_to_curve25519(public_key, reader->public_key.bytes) == 0 &&
                  crypto_sign_ed25519_sk_to_curve25519(secret_key, reader->signing_key) == 0 &&
                  crypto_box_seal_open(to, box.data, box.len, public_key, secret_key) == 0;
    TC_WIPE(secret_key);
    return opened ? TC_OK : TC_FAIL(TC_ERR_VERIFY, "the granted keys do not open");
}

bool tc_box_key(const tc_public_key *identity, tc_public_key *key)
{
    tc_sodium_start();
    return crypto_sign_ed25519_pk_to_curve25519(key->bytes, identity->bytes) == 0;
}
