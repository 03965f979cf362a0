/* box: seals a message to an identity, with libsodium's sealed boxes and the X25519 form of its
 * Ed25519 key. A box does not say who made it, so it travels inside something signed. */
#ifndef TC_CRYPTO_SECRET_BOX_H
#define TC_CRYPTO_SECRET_BOX_H

#include "crypto/secret/keys.h"

/* Both append. TC_ERR_INVALID for a key that is not on the curve; TC_ERR_VERIFY for a bad box. */
TC_MUST_CHECK tc_status tc_box_seal(const tc_public_key *reader, tc_bytes plain, tc_buf *out);
TC_MUST_CHECK tc_status tc_box_open(const tc_keys *reader, tc_bytes box, tc_buf *out);

/* The X25519 form of an identity, which a point and its negation share. False for a key that is not
 * in the curve's prime-order group. */
bool tc_box_key(const tc_public_key *identity, tc_public_key *key);

#endif
