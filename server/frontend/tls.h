/* tls: the server's certificate and key, and the audiences of tokens that they let it accept. */
#ifndef TC_SERVER_FRONTEND_TLS_H
#define TC_SERVER_FRONTEND_TLS_H

#include "crypto/public/certificate.h"

typedef struct {
    tc_buf certificate, key; /* PEM, each followed by a NUL */
    tc_audiences audiences;
} tc_tls;

/* TC_ERR_INVALID for files that no client could accept, naming the flags that start with `flags`.
 * Free it whatever this returns. */
TC_MUST_CHECK tc_status tc_tls_load(const char *flags, const char *certificate_path,
                                    const char *key_path, tc_tls *tls);
void tc_tls_free(tc_tls *tls);

#endif
