/* lms_tree: a whole LMS tree in memory, its one-level HSS public key, and signatures from it.
 *
 * It keeps no count. Two signatures from one leaf let anyone forge more, so sign through
 * hss_signer or a device's coupons. */
#ifndef TC_CRYPTO_SECRET_LMS_TREE_H
#define TC_CRYPTO_SECRET_LMS_TREE_H

#include "crypto/public/lms.h"
#include "crypto/secret/lms_key.h"

/* Draws an id and a seed. The height and width must be the RFC's. */
void tc_lms_key_draw(unsigned height, unsigned width, tc_lms_key *key);

/* Fills `nodes`, which has 2 << height places, by node number. */
void tc_lms_tree_build(const tc_lms_key *key, tc_hash *nodes);

void tc_lms_tree_public_key(const tc_lms_params *params, const tc_hash *nodes,
                            uint8_t public_key[TC_HSS_PUBLIC_KEY_BYTES]);

/* Appends a one-level HSS signature. */
void tc_lms_tree_sign(const tc_lms_key *key, const tc_hash *nodes, uint32_t leaf, tc_bytes message,
                      tc_buf *signature);

#endif
