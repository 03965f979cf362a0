/* aes_ni: AES-128 on x86's AES instructions. */
#include "crypto/secret/aes.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define WITH_AES __attribute__((target("aes,ssse3")))

enum {
    ROUNDS = 10,
    LANES = 8
};

/* FIPS 197's key expansion. With the last word rotated into all four columns ShiftRows does
 * nothing, so the last-round instruction gives SubWord and adds the round constant. */
WITH_AES static inline void expand(__m128i key, __m128i round_keys[ROUNDS + 1])
{
    static const int constants[ROUNDS] = {1, 2, 4, 8, 16, 32, 64, 128, 0x1b, 0x36};
    round_keys[0] = key;
#pragma GCC unroll 10
    for (int round = 0; round < ROUNDS; round++) {
        __m128i word = _mm_shuffle_epi8(key, _mm_set1_epi32(0x0c0f0e0d));
        word = _mm_aesenclast_si128(word, _mm_set1_epi32(constants[round]));
        key = _mm_xor_si128(key, _mm_slli_si128(key, 4));
        key = _mm_xor_si128(key, _mm_slli_si128(key, 8));
        key = _mm_xor_si128(key, word);
        round_keys[round + 1] = key;
    }
}

WITH_AES __attribute__((always_inline)) static inline void
encrypt_lanes(const __m128i round_keys[ROUNDS + 1], const tc_block *in, size_t lanes, tc_block *out)
{
    __m128i state[LANES];
#pragma GCC unroll 8
    for (size_t i = 0; i < lanes; i++) {
        state[i] = _mm_xor_si128(_mm_loadu_si128((const void *)&in[i]), round_keys[0]);
    }
#pragma GCC unroll 9
    for (int round = 1; round < ROUNDS; round++) {
#pragma GCC unroll 8
        for (size_t i = 0; i < lanes; i++) {
            state[i] = _mm_aesenc_si128(state[i], round_keys[round]);
        }
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < lanes; i++) {
        _mm_storeu_si128((void *)&out[i], _mm_aesenclast_si128(state[i], round_keys[ROUNDS]));
    }
}

WITH_AES static void encrypt(const tc_block *key, const tc_block *in, size_t count, tc_block *out)
{
    __m128i round_keys[ROUNDS + 1];
    expand(_mm_loadu_si128((const void *)key), round_keys);
    size_t done = 0;
    for (; done + LANES <= count; done += LANES) {
        encrypt_lanes(round_keys, in + done, LANES, out + done);
    }
    for (; done < count; done++) {
        encrypt_lanes(round_keys, in + done, 1, out + done);
    }
    TC_WIPE(round_keys);
}

tc_aes_function *tc_aes_native(void)
{
    return __builtin_cpu_supports("aes") && __builtin_cpu_supports("ssse3") ? encrypt : NULL;
}

#else

tc_aes_function *tc_aes_native(void)
{
    return NULL;
}

#endif
