/* authority: makes P-256 keys and X.509 certificates, as PEM, for a small deployment. */
#ifndef TC_CRYPTO_SECRET_AUTHORITY_H
#define TC_CRYPTO_SECRET_AUTHORITY_H

#include "crypto/public/certificate.h"

/* All of these append to `pem`. */
TC_MUST_CHECK tc_status tc_authority_new_key(tc_buf *pem);

/* The authority's own certificate, for ten years. */
TC_MUST_CHECK tc_status tc_authority_found(tc_bytes authority_key, tc_buf *pem);

/* A certificate for two years, for servers and clients alike. */
TC_MUST_CHECK tc_status tc_authority_issue(tc_bytes authority, tc_bytes authority_key,
                                           const char *hosts, tc_bytes key, tc_buf *pem);

/* TC_ERR_INVALID unless these are DNS names and IP addresses, with commas between them. */
TC_MUST_CHECK tc_status tc_authority_check_hosts(const char *hosts);

#endif
