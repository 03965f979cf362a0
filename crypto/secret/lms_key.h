/* lms_key: the secret values of an LMS tree, all derived from one seed (RFC 8554, Appendix A):
 *
 *   start of a chain = SHA-256(id | leaf | chain | 0xff | seed)
 *   randomizer       = the same, with 0xfffd for the chain, as in the RFC's test cases
 *
 * Signing therefore needs no entropy. Freestanding: it also runs on devices. */
#ifndef TC_CRYPTO_SECRET_LMS_KEY_H
#define TC_CRYPTO_SECRET_LMS_KEY_H

#include "crypto/public/lms_hash.h"

typedef struct {
    tc_lms_params params;
    tc_hash seed;
} tc_lms_key;

/* A chain's value at a position, in `position + 1` hashes. */
void tc_lms_chain_value(const tc_lms_key *key, uint32_t leaf, unsigned chain, unsigned position,
                        tc_hash *value);

void tc_lms_randomizer(const tc_lms_key *key, uint32_t leaf, tc_hash *randomizer);

/* What comes before the randomizer in a one-level HSS signature. */
enum {
    TC_HSS_HEAD_BYTES = 12
};
void tc_hss_head(const tc_lms_params *params, uint32_t leaf, uint8_t head[TC_HSS_HEAD_BYTES]);

#endif
