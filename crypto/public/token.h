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
    /* Of one that was read. */
    tc_hash message;
    uint8_t signature[TC_SIGNATURE_BYTES];
} tc_token;

/* Room for a host, with its NUL. */
#define TC_HOST_BYTES 256

tc_hash tc_token_audience(const char *host);

/* Writes all but the signature. */
void tc_token_write(const tc_token *token, tc_buf *out);
void tc_token_format(tc_bytes signed_token, char text[TC_TOKEN_TEXT_BYTES]);

/* Both fail with TC_ERR_DENIED. Neither looks at the signature. */
TC_MUST_CHECK tc_status tc_token_read(tc_bytes text, tc_token *token);
TC_MUST_CHECK tc_status tc_token_check(const tc_token *token, const tc_hash *audience,
                                       int64_t now_s);

/* The key that must have signed is the newest of the caller's key log, or else the caller's id. */
static inline bool tc_token_is_signed_by(const tc_token *token, const tc_public_key *key)
{
    return tc_signature_covers(key, &token->message, TC_BYTES_OF(token->signature));
}

#endif
