#include "crypto/public/hash.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <pthread.h>

/* Fetching an algorithm and making a context cost more than a short hash, so each thread keeps
 * its contexts. */
typedef struct {
    EVP_MD *sha256;
    EVP_MD_CTX *digest;
    EVP_MAC_CTX *hmac;
} contexts;

static pthread_key_t contexts_key;

static void free_contexts(void *pointer)
{
    contexts *own = pointer;
    EVP_MD_CTX_free(own->digest);
    EVP_MD_free(own->sha256);
    EVP_MAC_CTX_free(own->hmac);
    free(own);
}

static void make_key(void)
{
    TC_ASSERT(pthread_key_create(&contexts_key, free_contexts) == 0);
}

static contexts *thread_contexts(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    contexts *own = pthread_getspecific(contexts_key);
    if (own != NULL) {
        return own;
    }
    own = calloc(1, sizeof *own);
    EVP_MAC *hmac = EVP_MAC_fetch(NULL, "HMAC", NULL);
    TC_ASSERT(own != NULL && hmac != NULL);
    *own = (contexts){EVP_MD_fetch(NULL, "SHA256", NULL), EVP_MD_CTX_new(), EVP_MAC_CTX_new(hmac)};
    EVP_MAC_free(hmac);
    OSSL_PARAM params[] = {OSSL_PARAM_utf8_string(OSSL_MAC_PARAM_DIGEST, "SHA256", 6),
                           OSSL_PARAM_END};
    TC_ASSERT(own->sha256 && own->digest && own->hmac && EVP_MAC_CTX_set_params(own->hmac, params));
    TC_ASSERT(pthread_setspecific(contexts_key, own) == 0);
    return own;
}

static tc_hash digest(tc_bytes prefix, const tc_bytes *parts, size_t count)
{
    contexts *own = thread_contexts();
    bool ok = EVP_DigestInit_ex(own->digest, own->sha256, NULL) &&
              EVP_DigestUpdate(own->digest, prefix.data, prefix.len);
    for (size_t i = 0; i < count; i++) {
        ok = ok && EVP_DigestUpdate(own->digest, parts[i].data, parts[i].len);
    }
    tc_hash hash;
    TC_ASSERT(ok && EVP_DigestFinal_ex(own->digest, hash.bytes, NULL));
    return hash;
}

tc_hash tc_sha256(const tc_bytes *parts, size_t count)
{
    return digest(tc_bytes_text(""), parts, count);
}

tc_hash tc_hash_parts(const char *label, const tc_bytes *parts, size_t count)
{
    return digest(tc_bytes_at(label, strlen(label) + 1), parts, count);
}

void tc_mac_parts(const tc_secret *key, const char *label, const tc_bytes *parts, size_t count,
                  void *out, size_t out_bytes)
{
    static const tc_secret blank;
    EVP_MAC_CTX *hmac = thread_contexts()->hmac;
    bool ok = EVP_MAC_init(hmac, key->bytes, sizeof key->bytes, NULL) &&
              EVP_MAC_update(hmac, (const uint8_t *)label, strlen(label) + 1);
    for (size_t i = 0; i < count; i++) {
        ok = ok && EVP_MAC_update(hmac, parts[i].data, parts[i].len);
    }
    tc_secret full;
    size_t len;
    /* The context outlives the call, so the key is overwritten there too. */
    TC_ASSERT(ok && EVP_MAC_final(hmac, full.bytes, &len, sizeof full.bytes) && out_bytes <= len &&
              EVP_MAC_init(hmac, blank.bytes, sizeof blank.bytes, NULL));
    memcpy(out, full.bytes, out_bytes);
    TC_WIPE(full);
}
