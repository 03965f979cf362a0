/* cipher_context: each thread's OpenSSL cipher contexts, which cost more to make than to use. */
#ifndef TC_CRYPTO_SECRET_CIPHER_CONTEXT_H
#define TC_CRYPTO_SECRET_CIPHER_CONTEXT_H

#include <openssl/evp.h>

typedef enum {
    TC_CIPHER_ECB,
    TC_CIPHER_GCM,
    TC_CIPHER_KINDS
} tc_cipher_kind;

EVP_CIPHER_CTX *tc_cipher_context(tc_cipher_kind kind);

/* Overwrites the key schedule, since the context outlives its use. */
void tc_cipher_context_forget_key(EVP_CIPHER_CTX *context);

#endif
