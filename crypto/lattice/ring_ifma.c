/* ring_ifma: ring.h with AVX-512's products of 52-bit integers. It is ring_portable.c in eight
 * lanes: 4q is just below 2^52. */
#include "crypto/lattice/ring_internal.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define TARGET __attribute__((target("avx512f,avx512ifma")))
#define NAME "ifma"
#define LANE_BITS 3
#define Q TC_RING_MODULUS

typedef __m512i vec;

TARGET static inline vec load(const uint64_t *from)
{
    return _mm512_load_si512(from);
}

TARGET static inline void store(uint64_t *to, vec x)
{
    _mm512_store_si512(to, x);
}

TARGET static inline vec splat(uint64_t word)
{
    return _mm512_set1_epi64((long long)word);
}

TARGET static inline vec below(vec x, uint64_t bound)
{
    return _mm512_min_epu64(x, _mm512_sub_epi64(x, splat(bound)));
}

TARGET static inline vec enter(vec x)
{
    return x;
}

TARGET static inline vec leave(vec x)
{
    return below(below(x, 2 * Q), Q);
}

static void prepare(uint64_t residue, uint64_t words[2])
{
    words[0] = residue;
    words[1] = (uint64_t)(((tc_u128)residue << 52) / Q);
}

TARGET static inline vec low_half(vec a, vec b)
{
    return _mm512_madd52lo_epu64(_mm512_setzero_si512(), a, b);
}

TARGET static inline vec high_half(vec a, vec b)
{
    return _mm512_madd52hi_epu64(_mm512_setzero_si512(), a, b);
}

/* low - quotient * q, modulo 2^52. */
TARGET static inline vec remainder_of(vec low, vec quotient)
{
    const uint64_t range = UINT64_C(1) << 52;
    return _mm512_and_si512(_mm512_madd52lo_epu64(low, quotient, splat(range - Q)),
                            splat(range - 1));
}

TARGET static inline vec times(vec x, vec w, vec helper)
{
    return remainder_of(low_half(x, w), high_half(x, helper));
}

/* The quotient is less than 2.25 too small, so the result is below 3q. */
TARGET static inline vec product(vec a, vec b)
{
    vec low = low_half(a, b);
    vec top = _mm512_or_si512(_mm512_slli_epi64(high_half(a, b), 4), _mm512_srli_epi64(low, 48));
    return remainder_of(low, high_half(top, splat((uint64_t)(((tc_u128)1 << 100) / Q))));
}

TARGET static inline vec plus(vec a, vec b)
{
    return _mm512_add_epi64(a, b);
}

TARGET static inline vec minus(vec a, vec b)
{
    return _mm512_sub_epi64(plus(a, splat(2 * Q)), b);
}

TARGET static inline void butterfly(vec *x, vec *y, vec w, vec helper, bool reduces)
{
    (void)reduces;
    vec first = below(*x, 2 * Q), second = times(*y, w, helper);
    *x = plus(first, second);
    *y = minus(first, second);
}

TARGET static inline void unbutterfly(vec *x, vec *y, vec w, vec helper, bool reduces)
{
    (void)reduces;
    vec difference = minus(*x, *y);
    *x = below(plus(*x, *y), 2 * Q);
    *y = times(difference, w, helper);
}

TARGET static inline void zip(vec *x, vec *y)
{
    vec first = _mm512_permutex2var_epi64(*x, _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11), *y);
    *y = _mm512_permutex2var_epi64(*x, _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15), *y);
    *x = first;
}

TARGET static inline void unzip(vec *x, vec *y)
{
    vec first = _mm512_permutex2var_epi64(*x, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14), *y);
    *y = _mm512_permutex2var_epi64(*x, _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15), *y);
    *x = first;
}

#include "crypto/lattice/ntt_template.h"

const tc_ring *tc_ring_ifma(void)
{
    return __builtin_cpu_supports("avx512ifma") ? this_build() : NULL;
}

#else

const tc_ring *tc_ring_ifma(void)
{
    return NULL;
}

#endif
