#include "crypto/public/hash.h"

#include "tests/support/check.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>

Test(hash, hashes_and_macs_equal_openssl_over_the_label_and_parts)
{
    uint64_t seed = 2;
    uint8_t message[306] = "label", wanted[32], shorter[16];
    tc_secret key = {0};
    for (size_t len = 0; len < 300; len++) {
        message[6 + len] = key.bytes[len % 32] = (uint8_t)tc_splitmix(&seed);
        tc_bytes head = tc_bytes_at(message + 6, len / 3),
                 rest = tc_bytes_at(message + 6 + head.len, len - head.len);
        tc_hash got = TC_HASH("label", head, rest);
        cr_assert_arr_eq(got.bytes, SHA256(message, 6 + len, wanted), 32);
        got = tc_sha256(TC_PARTS(head, rest));
        cr_assert_arr_eq(got.bytes, SHA256(message + 6, len, wanted), 32);
        TC_MAC(&key, got, "label", head, rest);
        TC_MAC(&key, shorter, "label", head, rest);
        cr_assert_not_null(HMAC(EVP_sha256(), key.bytes, 32, message, 6 + len, wanted, NULL));
        cr_assert_arr_eq(got.bytes, wanted, 32);
        cr_assert_arr_eq(shorter, wanted, 16);
    }
}
