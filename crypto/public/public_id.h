/* public_id: an identity's public key as text that people pass to one another.
 *
 *   id = "tc1" | base32(public key | hash("timecrypt v1 id", public key)[0..3]) */
#ifndef TC_CRYPTO_PUBLIC_PUBLIC_ID_H
#define TC_CRYPTO_PUBLIC_PUBLIC_ID_H

#include "crypto/public/signature.h"

/* With the NUL. */
#define TC_PUBLIC_ID_BYTES 60

void tc_public_id_format(const tc_public_key *key, char text[TC_PUBLIC_ID_BYTES]);

/* TC_ERR_INVALID unless `text` is exactly one id, with the right checksum. */
TC_MUST_CHECK tc_status tc_public_id_parse(tc_bytes text, tc_public_key *key);

#endif
