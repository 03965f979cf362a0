/* ring_avx2: ring.h with AVX2 and FMA. AVX2 cannot multiply 50-bit integers, so a number is a
 * double that holds an integer between -4q and 4q, where all are exact.
 *
 * A fused multiply-add gives what rounding took off a product. With that, x * w less the nearest
 * multiple of q is exact. For |w| <= q / 2 its size is at most q / 2 + |x| / 16, so two stages can
 * pass between reductions. No number is ever subnormal, so no time depends on one. */
#include "crypto/lattice/ring_internal.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define TARGET __attribute__((target("avx2,fma")))
#define NAME "avx2"
#define LANE_BITS 2
#define Q ((double)TC_RING_MODULUS)

typedef __m256d vec;

TARGET static inline vec load(const uint64_t *from)
{
    return _mm256_castsi256_pd(_mm256_load_si256((const void *)from));
}

TARGET static inline void store(uint64_t *to, vec x)
{
    _mm256_store_si256((void *)to, _mm256_castpd_si256(x));
}

TARGET static inline vec splat(uint64_t word)
{
    return _mm256_castsi256_pd(_mm256_set1_epi64x((long long)word));
}

/* From 2^52 on, the low bits of a double are those of the integer that it holds. */
TARGET static inline vec enter(vec x)
{
    const vec offset = _mm256_set1_pd(0x1p52);
    return _mm256_sub_pd(_mm256_or_pd(x, offset), offset);
}

/* The integer nearest to a * b, which is below 2^51 in size. */
TARGET static inline vec rounded(vec a, vec b)
{
    const vec rounder = _mm256_set1_pd(0x1.8p52);
    return _mm256_sub_pd(_mm256_fmadd_pd(a, b, rounder), rounder);
}

TARGET static inline vec reduced(vec x)
{
    return _mm256_fnmadd_pd(rounded(x, _mm256_set1_pd(1 / Q)), _mm256_set1_pd(Q), x);
}

TARGET static inline vec leave(vec x)
{
    const vec offset = _mm256_set1_pd(0x1p52);
    x = reduced(x);
    vec is_negative = _mm256_cmp_pd(x, _mm256_setzero_pd(), _CMP_LT_OQ);
    x = _mm256_add_pd(x, _mm256_and_pd(is_negative, _mm256_set1_pd(Q)));
    return _mm256_xor_pd(_mm256_add_pd(x, offset), offset);
}

static void prepare(uint64_t residue, uint64_t words[2])
{
    double w = (double)residue - (residue > TC_RING_MODULUS / 2 ? Q : 0), both[2] = {w, w / Q};
    memcpy(words, both, sizeof both);
}

/* a * b - quotient * q, where `high` is a * b as rounded. */
TARGET static inline vec remainder_of(vec a, vec b, vec high, vec quotient)
{
    return _mm256_add_pd(_mm256_fnmadd_pd(quotient, _mm256_set1_pd(Q), high),
                         _mm256_fmsub_pd(a, b, high));
}

TARGET static inline vec times(vec x, vec w, vec helper)
{
    return remainder_of(x, w, _mm256_mul_pd(x, w), rounded(x, helper));
}

TARGET static inline vec product(vec a, vec b)
{
    vec high = _mm256_mul_pd(a, b);
    return remainder_of(a, b, high, rounded(high, _mm256_set1_pd(1 / Q)));
}

TARGET static inline vec plus(vec a, vec b)
{
    return _mm256_add_pd(a, b);
}

TARGET static inline void butterfly(vec *x, vec *y, vec w, vec helper, bool reduces)
{
    vec first = reduces ? reduced(*x) : *x, second = times(*y, w, helper);
    *x = _mm256_add_pd(first, second);
    *y = _mm256_sub_pd(first, second);
}

TARGET static inline void unbutterfly(vec *x, vec *y, vec w, vec helper, bool reduces)
{
    vec sum = _mm256_add_pd(*x, *y), difference = _mm256_sub_pd(*x, *y);
    *x = reduces ? reduced(sum) : sum;
    *y = times(difference, w, helper);
}

TARGET static inline void zip(vec *x, vec *y)
{
    vec even = _mm256_unpacklo_pd(*x, *y), odd = _mm256_unpackhi_pd(*x, *y);
    *x = _mm256_permute2f128_pd(even, odd, 0x20);
    *y = _mm256_permute2f128_pd(even, odd, 0x31);
}

TARGET static inline void unzip(vec *x, vec *y)
{
    vec lower = _mm256_permute2f128_pd(*x, *y, 0x20), upper = _mm256_permute2f128_pd(*x, *y, 0x31);
    *x = _mm256_unpacklo_pd(lower, upper);
    *y = _mm256_unpackhi_pd(lower, upper);
}

#include "crypto/lattice/ntt_template.h"

const tc_ring *tc_ring_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? this_build() : NULL;
}

#else

const tc_ring *tc_ring_avx2(void)
{
    return NULL;
}

#endif
