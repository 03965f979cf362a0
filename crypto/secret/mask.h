/* mask: pads that cancel only in a sum over every member of a cohort.
 *
 * Members p < q each bring an X25519 key that serves this cohort alone, and agree on
 *
 *   session = hash("timecrypt v1 cohort session", cohort id | every member's key)
 *   k(0)    = mac(X25519 secret, "timecrypt v1 cohort pair", session | u64 p | u64 q)    16 bytes
 *   k(b+1)  = AES(k(b), 0 | 0)
 *
 * Element i of bucket b has the pad AES(k(b), 1 | i), which p adds and q subtracts. Using a
 * bucket's keys replaces them with the next ones, so its mask cannot be made again. */
#ifndef TC_CRYPTO_SECRET_MASK_H
#define TC_CRYPTO_SECRET_MASK_H

#include "base/field.h"
#include "crypto/secret/keys.h"

typedef struct {
    uint8_t bytes[32];
} tc_mask_key;

/* One member's keys for its next bucket: one for each member, of which its own is unused. */
typedef struct {
    tc_block *pairs;
    size_t count, self;
} tc_masks;

/* A fresh key. It never comes from the identity, so no backup of that can bring it back. */
void tc_mask_key_new(tc_secret *secret, tc_mask_key *key);

/* Fills in the pairs from every member's key. TC_ERR_VERIFY, with its number in `culprit`, for a
 * key that has small order or is equivalent to an earlier one. */
TC_MUST_CHECK tc_status tc_masks_agree(tc_masks *masks, const tc_hash *cohort,
                                       const tc_secret *secret, const tc_mask_key *keys,
                                       tc_hash *session, size_t *culprit);

/* Masks one bucket's elements, of which there may be none, and moves on to the next bucket. */
void tc_masks_apply(tc_masks *masks, tc_field *elements, size_t count);

#endif
