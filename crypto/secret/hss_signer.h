/* hss_signer: a hash-based key for 32 signatures (one-level HSS, height 5, width 4).
 *
 * Like a salt, it is drawn here, lives in one process's memory and is never stored, so no crash,
 * backup or copied file can make a leaf sign twice. One thread at a time may use a signer. */
#ifndef TC_CRYPTO_SECRET_HSS_SIGNER_H
#define TC_CRYPTO_SECRET_HSS_SIGNER_H

#include "crypto/public/lms.h"

typedef struct tc_hss_signer tc_hss_signer;

/* Takes about 35,000 hashes. */
TC_MUST_CHECK tc_status tc_hss_signer_new(tc_hss_signer **signer);

/* Valid until the signer is freed. */
tc_bytes tc_hss_signer_public_key(const tc_hss_signer *signer);

/* How many more signatures it gives: none in the child of a fork. */
unsigned tc_hss_signer_remaining(const tc_hss_signer *signer);

/* Appends a signature. TC_ERR_LIMIT once it is used up, and TC_ERR_DENIED after a fork. */
TC_MUST_CHECK tc_status tc_hss_signer_sign(tc_hss_signer *signer, tc_bytes message,
                                           tc_buf *signature);

/* Accepts NULL. */
void tc_hss_signer_free(tc_hss_signer *signer);

#endif
