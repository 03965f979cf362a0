/* signature: checks Ed25519 signatures.
 *
 * A signed message is its content and then a signature over hash(label, content). Each kind of
 * message has its own label, so that none can stand in for another. */
#ifndef TC_CRYPTO_PUBLIC_SIGNATURE_H
#define TC_CRYPTO_PUBLIC_SIGNATURE_H

#include "crypto/public/hash.h"

#define TC_SIGNATURE_BYTES 64

#define TC_LABEL_TOKEN "timecrypt v1 token"
#define TC_LABEL_MANIFEST "timecrypt v1 manifest"
#define TC_LABEL_DEFINITION "timecrypt v1 definition"
#define TC_LABEL_COLUMNS "timecrypt v1 column names"
#define TC_LABEL_ATTESTATION "timecrypt v1 attestation"
#define TC_LABEL_ATTESTATION_KEY "timecrypt v1 attestation key"
#define TC_LABEL_CHECKPOINT "timecrypt v1 checkpoint"
#define TC_LABEL_ROSTER "timecrypt v1 roster"
#define TC_LABEL_ACCEPTANCE "timecrypt v1 acceptance"
#define TC_LABEL_CONTRIBUTION "timecrypt v1 contribution"
#define TC_LABEL_FENCE "timecrypt v1 fence"
#define TC_LABEL_KEY_PIN "timecrypt v1 key pin"
#define TC_LABEL_KEY_ENTRY "timecrypt v1 key entry"
#define TC_LABEL_PRIVATE_GRANT "timecrypt v1 private grant"

bool tc_signature_is_valid(const tc_public_key *signer, const char *label, tc_bytes message);

/* The same for a signature that stands apart, given hash(label, content). */
bool tc_signature_covers(const tc_public_key *signer, const tc_hash *hash, tc_bytes signature);

/* Whether it is in the curve's prime-order group, so that it can sign and be boxed to. */
bool tc_signature_key_is_valid(const tc_public_key *key);

/* Readies libsodium. Any thread may call it, any number of times. */
void tc_sodium_start(void);

#endif
