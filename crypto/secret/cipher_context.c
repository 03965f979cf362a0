#include "crypto/secret/cipher_context.h"

#include "base/status.h"

#include <pthread.h>

static pthread_key_t keys[TC_CIPHER_KINDS];

static void free_context(void *context)
{
    EVP_CIPHER_CTX_free(context);
}

static void make_keys(void)
{
    for (size_t kind = 0; kind < TC_CIPHER_KINDS; kind++) {
        TC_ASSERT(pthread_key_create(&keys[kind], free_context) == 0);
    }
}

EVP_CIPHER_CTX *tc_cipher_context(tc_cipher_kind kind)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_keys);
    EVP_CIPHER_CTX *context = pthread_getspecific(keys[kind]);
    if (context == NULL) {
        const EVP_CIPHER *cipher = kind == TC_CIPHER_GCM ? EVP_aes_128_gcm() : EVP_aes_128_ecb();
        context = EVP_CIPHER_CTX_new();
        TC_ASSERT(context != NULL && EVP_EncryptInit_ex(context, cipher, NULL, NULL, NULL));
        TC_ASSERT(pthread_setspecific(keys[kind], context) == 0);
    }
    return context;
}

void tc_cipher_context_forget_key(EVP_CIPHER_CTX *context)
{
    static const unsigned char blank[16];
    TC_ASSERT(EVP_EncryptInit_ex(context, NULL, NULL, blank, NULL));
}
