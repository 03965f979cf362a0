/* token: the short-lived proof of identity that goes with every call.
 *
 *   "Bearer " base64url(u8 format, public key, u64 expiry in Unix seconds, audience, signature)
 *
 * The audience names the server that the client verified, so that this server cannot use the
 * token at another. It is hash("timecrypt v1 audience", host), with a DNS name in lower case and
 * without a final dot, and an IP address as inet_ntop prints it. Without TLS it is all zeros. */
#ifndef TC_CRYPTO_PUBLIC_TOKEN_H
#define TC_CRYPTO_PUBLIC_TOKEN_H

#include "crypto/public/signature.h"

/* A token is made for ten minutes, and the clocks may differ by that much. */
#define TC_TOKEN_LIFETIME_S INT64_C(600)

#define TC_TOKEN_SCHEME "Bearer "

/* With the scheme and a NUL. */
#define TC_TOKEN_TEXT_BYTES 191

typedef struct {
    tc_public_key caller;
    int64_t expiry_s;
    tc_hash audience;
} tc_token;

/* Room for a host, with its NUL. */
#define TC_HOST_BYTES 256

tc_hash tc_token_audience(const char *host);

/* Writes all but the signature. */
void tc_token_write(const tc_token *token, tc_buf *out);
void tc_token_format(tc_bytes signed_token, char text[TC_TOKEN_TEXT_BYTES]);

/* Both fail with TC_ERR_DENIED. The first checks the signature, and its result can be cached. */
TC_MUST_CHECK tc_status tc_token_verify(tc_bytes text, tc_token *token);
TC_MUST_CHECK tc_status tc_token_check(const tc_token *token, const tc_hash *audience,
                                       int64_t now_s);

#endif
