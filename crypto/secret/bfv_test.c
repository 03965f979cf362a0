/* The samplers draw from the system, so each bound here fails by chance less than once in 10^9. */
#include "crypto/secret/bfv.h"
#include "tests/support/check.h"

#include <math.h>

enum {
    POLYS = 128,
    SAMPLES = POLYS * TC_RING_DEGREE
};

static double chi_squared(double count, double chance)
{
    return (count - chance * SAMPLES) * (count - chance * SAMPLES) / (chance * SAMPLES);
}

/* Through a fresh a. */
static void encrypt_and_decrypt(tc_bfv_key *key, tc_bfv_key *opener, const int16_t *x,
                                unsigned shift, unsigned shift_back, int64_t *back)
{
    static uint64_t index;
    uint16_t places[TC_RING_DEGREE];
    tc_poly a, b;
    for (size_t i = 0; i < TC_RING_DEGREE; i++) {
        places[i] = (uint16_t)i;
    }
    tc_residues_expand(&(tc_ring_seed){{1}}, index++, &a);
    tc_bfv_encrypt(key, &a, x, shift, &b);
    key->ring->inverse(&b);
    tc_bfv_decrypt(opener, &a, b.at, places, TC_RING_DEGREE, shift_back, back);
}

Test(bfv, keys_are_uniform_over_three_values_and_neighbours_are_independent)
{
    double pairs[3][3] = {0}, chi = 0;
    for (size_t round = 0; round < 2 * (size_t)POLYS; round++) {
        tc_bfv_key *key;
        OK(tc_bfv_key_new(&key));
        key->ring->inverse(&key->negated);
        for (const uint64_t *at = key->negated.at; at < key->negated.at + TC_RING_DEGREE; at += 2) {
            uint64_t one = (at[0] + 1) % TC_RING_MODULUS, other = (at[1] + 1) % TC_RING_MODULUS;
            TC_ASSERT(one < 3 && other < 3);
            pairs[one][other]++;
        }
        tc_bfv_key_free(key);
    }
    for (size_t i = 0; i < 9; i++) {
        chi += chi_squared(pairs[i / 3][i % 3], 1.0 / 9);
    }
    cr_assert_lt(chi, 65, "chi-squared is %f, with 8 degrees of freedom", chi);
}

Test(bfv, noise_is_centred_binomial_and_fresh_each_time)
{
    enum {
        TAIL = 11 /* from this size on, values share a bin */
    };
    const int16_t zeros[TC_RING_DEGREE] = {0};
    int64_t noise[2][TC_RING_DEGREE] = {0};
    double counts[2 * TAIL + 1] = {0}, chances[2 * TAIL + 1] = {0}, across = 0, along = 0, chi = 0;
    tc_bfv_key *key;
    OK(tc_bfv_key_new(&key));
    for (size_t round = 0; round < POLYS; round++) {
        int64_t *now = noise[round % 2], *before = noise[1 - round % 2];
        encrypt_and_decrypt(key, key, zeros, 20, 0, now);
        for (size_t i = 0; i < TC_RING_DEGREE; i++) {
            TC_ASSERT(llabs(now[i]) <= TC_BFV_MAX_NOISE);
            counts[TC_MIN(TC_MAX(now[i], (int64_t)-TAIL), (int64_t)TAIL) + TAIL]++;
            across += (double)(now[i] * before[i]);
            along += (double)(now[i] * now[(i + 1) % TC_RING_DEGREE]);
        }
    }
    double chance = 0x1p-42;
    for (int ones = 0; ones <= 42; ones++) {
        chances[TC_MIN(TC_MAX(ones - 21, -TAIL), (int)TAIL) + TAIL] += chance;
        chance *= (42.0 - ones) / (ones + 1);
    }
    for (size_t bin = 0; bin < TC_COUNT(counts); bin++) {
        chi += chi_squared(counts[bin], chances[bin]);
    }
    cr_assert_lt(chi, 100, "chi-squared is %f, with 22 degrees of freedom", chi);
    cr_assert(TC_MAX(fabs(across), fabs(along)) < 7 * 10.5 * sqrt(SAMPLES));
    tc_bfv_key_free(key);
}

Test(bfv, only_its_key_decrypts_a_ciphertext)
{
    int16_t x[TC_RING_DEGREE];
    int64_t back[TC_RING_DEGREE];
    tc_bfv_key *key, *other;
    OK(tc_bfv_key_new(&key));
    OK(tc_bfv_key_new(&other));
    for (size_t i = 0; i < TC_RING_DEGREE; i++) {
        x[i] = (int16_t)((int)(i % 511) - 255);
    }
    for (unsigned shift = 6; shift <= 40; shift++) {
        size_t right = 0, right_by_chance = 0;
        encrypt_and_decrypt(key, key, x, shift, shift, back);
        for (size_t i = 0; i < TC_RING_DEGREE; i++) {
            right += back[i] == x[i];
        }
        encrypt_and_decrypt(key, other, x, shift, shift, back);
        for (size_t i = 0; i < TC_RING_DEGREE; i++) {
            right_by_chance += back[i] == x[i];
        }
        cr_assert(right == TC_RING_DEGREE && right_by_chance < 25, "with a shift of %u", shift);
    }
    tc_bfv_key_free(key);
    tc_bfv_key_free(other);
}
