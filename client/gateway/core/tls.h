/* tls: the gateway's certificate and key, and its one adapter over GnuTLS, which libmicrohttpd
 * uses. A thread reads the two files every second. A connection keeps the pair that it began with.
 */
#ifndef TC_CLIENT_GATEWAY_CORE_TLS_H
#define TC_CLIENT_GATEWAY_CORE_TLS_H

#include "base/bytes.h"

#define TC_GATEWAY_TLS_PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

typedef struct tc_gateway_tls tc_gateway_tls;
typedef struct tc_gateway_key_pair tc_gateway_key_pair;

/* The paths must outlive it. TC_ERR_INVALID unless they hold a certificate and its key.
 * Call tc_gateway_tls_close whatever this returns. */
TC_MUST_CHECK tc_status tc_gateway_tls_open(const char *certificate_path, const char *key_path,
                                            tc_gateway_tls **tls);
void tc_gateway_tls_close(tc_gateway_tls *tls);

/* Gives the current pair to a gnutls_session_t before its handshake. Release the result once the
 * session is gone. */
tc_gateway_key_pair *tc_gateway_tls_attach(tc_gateway_tls *tls, void *session);
void tc_gateway_key_pair_release(tc_gateway_key_pair *pair);

void tc_gateway_tls_collect(tc_gateway_tls *tls, tc_buf *out);

#endif
