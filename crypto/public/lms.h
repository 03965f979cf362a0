/* lms: checks HSS signatures (RFC 8554), which are chains of LMS signatures. Numbers are 32 bits,
 * big-endian.
 *
 *   LMS key       = tree type | leaf type | id (16) | root (32)
 *   LMS signature = leaf | leaf type | randomizer (32) | a value of each chain (32 each)
 *                   | tree type | the siblings from the leaf up (32 each)
 *   HSS key       = levels | LMS key
 *   HSS signature = levels - 1 | (LMS signature | the next LMS key, which it signs)...
 *                   | LMS signature of the message */
#ifndef TC_CRYPTO_PUBLIC_LMS_H
#define TC_CRYPTO_PUBLIC_LMS_H

#include "crypto/public/lms_hash.h"

enum {
    TC_HSS_PUBLIC_KEY_BYTES = 60,
    TC_HSS_MAX_LEVELS = 8
};

/* Of a signature under a key with one level. */
static inline size_t tc_hss_signature_bytes(unsigned height, unsigned width)
{
    return 16 + sizeof(tc_hash) * (1 + tc_lms_chains(width) + height);
}

/* Knows every parameter set of the RFC. Any other, or a byte too few or too many, is invalid. */
bool tc_hss_verify(tc_bytes public_key, tc_bytes message, tc_bytes signature);

#endif
