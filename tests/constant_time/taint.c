#include "tests/constant_time/taint.h"

#include "crypto/secret/aes.h"
#include "crypto/secret/heac.h"
#include "crypto/secret/seal.h"

#include <sodium.h>
#include <stdio.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

static unsigned verdicts;
static bool hides_randomness;

void taint_start(char *program)
{
    if (!RUNNING_ON_VALGRIND) {
        execlp("valgrind", "valgrind", "--quiet", "--error-limit=no", "--leak-check=no",
               "--read-inline-info=no", program, NULL);
        perror("valgrind");
        exit(1);
    }
}

unsigned taint_leaks(void)
{
    return VALGRIND_COUNT_ERRORS;
}

void taint_hide(const void *data, size_t len)
{
    VALGRIND_MAKE_MEM_UNDEFINED(data, len);
}

/* Returns whether any bit was secret. */
static bool declassify(const void *data, size_t len)
{
    uint8_t any = 0;
    for (size_t i = 0; i < len; i++) {
        uint8_t bits = 0;
        TC_ASSERT(VALGRIND_GET_VBITS((const uint8_t *)data + i, &bits, 1) == 1);
        any |= bits;
    }
    VALGRIND_MAKE_MEM_DEFINED(data, len);
    return any != 0;
}

void taint_reveal(const void *data, size_t len)
{
    TC_ASSERT(declassify(data, len));
}

unsigned taint_verdicts(void)
{
    return verdicts;
}

static int verdict(int result)
{
    verdicts += declassify(&result, sizeof result);
    return result;
}

#define WRAP(name)                                                                                 \
    __typeof__(name) real_##name __asm__("__real_" #name), wrap_##name __asm__("__wrap_" #name)

WRAP(sodium_memcmp);
WRAP(crypto_scalarmult);
WRAP(tc_heac_decrypt);
WRAP(tc_random);
WRAP(tc_unseal);

void taint_randomness(bool is_secret)
{
    hides_randomness = is_secret;
}

void wrap_tc_random(void *to, size_t len)
{
    real_tc_random(to, len);
    if (hides_randomness) {
        taint_hide(to, len);
    }
}

int wrap_sodium_memcmp(const void *a, const void *b, size_t len)
{
    return verdict(real_sodium_memcmp(a, b, len));
}

/* Whether the other key has small order. */
int wrap_crypto_scalarmult(unsigned char *shared, const unsigned char *secret,
                           const unsigned char *key)
{
    return verdict(real_crypto_scalarmult(shared, secret, key));
}

bool wrap_tc_heac_decrypt(const tc_heac_shape *shape, const tc_heac_vector *z,
                          const tc_heac_vector *mask, tc_bytes digest, tc_heac_vector *plain)
{
    return verdict(real_tc_heac_decrypt(shape, z, mask, digest, plain));
}

/* OpenSSL branches on GCM's verdict where no wrapper reaches, so the check ends at this key. */
tc_status wrap_tc_unseal(const tc_block *key, uint64_t number, tc_bytes context, tc_bytes sealed,
                         tc_buf *out)
{
    tc_block copy = *key;
    REVEAL(copy);
    return real_tc_unseal(&copy, number, context, sealed, out);
}
