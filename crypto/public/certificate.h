/* certificate: reads X.509 certificates and their keys from PEM. Failures are TC_ERR_INVALID. */
#ifndef TC_CRYPTO_PUBLIC_CERTIFICATE_H
#define TC_CRYPTO_PUBLIC_CERTIFICATE_H

#include "proto/api/structs.h"

#include <openssl/types.h>

/* Room for a system's whole bundle of roots. */
#define TC_MAX_PEM_BYTES ((size_t)4 << 20)

typedef TC_VEC(tc_hash) tc_audiences;

/* These read the first of its kind, for X509_free or EVP_PKEY_free. Keys must not be encrypted. */
TC_MUST_CHECK tc_status tc_certificate_read(tc_bytes pem, X509 **certificate);
TC_MUST_CHECK tc_status tc_certificate_read_key(tc_bytes pem, EVP_PKEY **key);

/* That the certificate is for this key, and is valid now. */
TC_MUST_CHECK tc_status tc_certificate_check_pair(const X509 *certificate, const EVP_PKEY *key);

/* That there is a certificate to trust. */
TC_MUST_CHECK tc_status tc_certificate_check_roots(tc_bytes pem);

/* Checks a server's certificate and key, and appends the audience of each DNS name and IP address
 * among its subject alternative names. A wildcard has none, since a token names one host. */
TC_MUST_CHECK tc_status tc_certificate_audiences(tc_bytes certificate_pem, tc_bytes key_pem,
                                                 tc_audiences *audiences);

/* When the first certificate expires, in seconds since 1970. */
TC_MUST_CHECK tc_status tc_certificate_expiry(tc_bytes pem, int64_t *expires_s);

#endif
