#include "crypto/secret/aes.h"

#include "base/environment.h"
#include "crypto/public/signature.h"
#include "crypto/secret/cipher_context.h"

#include <limits.h>
#include <pthread.h>
#include <sodium.h>

void tc_aes_encrypt_portable(const tc_block *key, const tc_block *in, size_t count, tc_block *out)
{
    EVP_CIPHER_CTX *context = tc_cipher_context(TC_CIPHER_ECB);
    int len;
    TC_ASSERT(count <= INT_MAX / sizeof *in &&
              EVP_EncryptInit_ex(context, NULL, NULL, key->bytes, NULL) &&
              EVP_EncryptUpdate(context, out->bytes, &len, in->bytes, (int)(count * sizeof *in)));
    tc_cipher_context_forget_key(context);
}

static tc_aes_function *chosen;

static void choose(void)
{

    chosen = tc_aes_native();
    if (chosen == NULL || tc_environment_wants_portable()) {
        chosen = tc_aes_encrypt_portable;
    }
}

void tc_aes_encrypt(const tc_block *key, const tc_block *in, size_t count, tc_block *out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    chosen(key, in, count, out);
}

void tc_random(void *out, size_t len)
{
    tc_sodium_start();
    randombytes_buf(out, len);
}
