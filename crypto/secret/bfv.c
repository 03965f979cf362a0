#include "crypto/secret/bfv.h"

#include "base/field.h"
#include "crypto/secret/aes.h"

#include <sodium.h>
#include <stdlib.h>

/* A random word for each coefficient, from ChaCha20 under the key's secret seed. */
static void draw_words(tc_bfv_key *key, tc_poly *words)
{
    uint8_t nonce[crypto_stream_chacha20_ietf_NONCEBYTES] = {0};
    tc_store_u64(nonce, key->noises_drawn++);
    crypto_stream_chacha20_ietf((uint8_t *)words->at, sizeof words->at, nonce,
                                key->noise_seed.bytes);
}

tc_status tc_bfv_key_new(tc_bfv_key **key)
{
    tc_bfv_key *made = *key = aligned_alloc(_Alignof(tc_bfv_key), sizeof *made);
    if (made == NULL) {
        return TC_NO_MEMORY();
    }
    made->ring = tc_ring_chosen();
    made->noises_drawn = 0;
    tc_random(&made->noise_seed, sizeof made->noise_seed);
    draw_words(made, &made->negated);
    for (size_t i = 0; i < TC_RING_DEGREE; i++) {
        int64_t third = (int64_t)((tc_u128)made->negated.at[i] * 3 >> 64);
        made->negated.at[i] = tc_ring_residue(1 - third);
    }
    made->ring->forward(&made->negated);
    return TC_OK;
}

void tc_bfv_key_free(tc_bfv_key *key)
{
    if (key != NULL) {
        TC_WIPE(*key);
        free(key);
    }
}

/* Of 42 bits. A compiler's own count may use a table. */
static inline int64_t count_bits(uint64_t word)
{
    word &= (UINT64_C(1) << 2 * TC_BFV_MAX_NOISE) - 1;
    word -= word >> 1 & 0x5555555555555555;
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    word = (word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f;
    return (int64_t)(word * 0x0101010101010101 >> 56);
}

/* The noise is only ever in `b`, which ends as ciphertext. */
void tc_bfv_encrypt(tc_bfv_key *key, const tc_poly *a, const int16_t x[TC_RING_DEGREE],
                    unsigned shift, tc_poly *b)
{
    draw_words(key, b);
    for (size_t i = 0; i < TC_RING_DEGREE; i++) {
        b->at[i] =
            tc_ring_residue(x[i] * (INT64_C(1) << shift) + count_bits(b->at[i]) - TC_BFV_MAX_NOISE);
    }
    key->ring->forward(b);
    key->ring->multiply_add(b, a, &key->negated);
}

void tc_bfv_decrypt(tc_bfv_key *key, const tc_poly *a, const uint64_t *b, const uint16_t *places,
                    size_t count, unsigned shift, int64_t *x)
{
    const int64_t half = (int64_t)(TC_RING_MODULUS / 2), rounding = INT64_C(1) << shift >> 1;
    memset(&key->scratch, 0, sizeof key->scratch);
    key->ring->multiply_add(&key->scratch, a, &key->negated);
    key->ring->inverse(&key->scratch);
    for (size_t i = 0; i < count; i++) {
        int64_t phase =
            (int64_t)tc_ring_residue((int64_t)b[i] - (int64_t)key->scratch.at[places[i]]);
        phase -= (int64_t)TC_RING_MODULUS & (half - phase) >> 63;
        x[i] = (phase + rounding) >> shift;
    }
}
