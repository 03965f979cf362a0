/* The signatures of attested streams, which devices make too. */
#ifndef TIMECRYPT_SCHEMES_H
#define TIMECRYPT_SCHEMES_H

typedef enum tc_attestation {
    TC_ATTESTATION_NONE = 0,
    TC_ATTESTATION_ED25519 = 1,
    TC_ATTESTATION_LMS = 2, /* hash-based, compatible with RFC 8554 */
} tc_attestation;

#endif
