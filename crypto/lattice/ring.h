/* ring: polynomials modulo X^2048 + 1 and the prime q = 2^50 - 2^14 + 1.
 *
 * The number-theoretic transform (NTT) takes a polynomial to its values at the roots of X^2048 + 1,
 * where a product is 2048 separate ones. Value number i is that at psi^(2 * reverse(i) + 1), where
 * psi is the least primitive 4096th root of unity and `reverse` reverses 11 bits.
 *
 * There is a portable build, one for AVX2 with FMA, and one for AVX-512 IFMA. They agree to the
 * bit. No branch and no address in them depends on a residue, so secrets may pass through. */
#ifndef TC_CRYPTO_LATTICE_RING_H
#define TC_CRYPTO_LATTICE_RING_H

#include "base/bytes.h"

#define TC_RING_DEGREE ((size_t)2048)
#define TC_RING_BITS 50
#define TC_RING_MODULUS ((UINT64_C(1) << TC_RING_BITS) - (1 << 14) + 1)

/* Its coefficients or its values, as residues: each below q. */
typedef struct {
    _Alignas(64) uint64_t at[TC_RING_DEGREE];
} tc_poly;

/* Zeroed polynomials, for free(). */
TC_MUST_CHECK tc_status tc_polys_new(size_t count, tc_poly **polys);

/* The residue of a number between -q and q. */
static inline uint64_t tc_ring_residue(int64_t number)
{
    return (uint64_t)number + (TC_RING_MODULUS & (uint64_t)(number >> 63));
}

typedef struct {
    const char *name;
    void (*forward)(tc_poly *poly); /* from coefficients to values */
    void (*inverse)(tc_poly *poly);

    /* sum += a * b, value by value. */
    void (*multiply_add)(tc_poly *sum, const tc_poly *a, const tc_poly *b);

    /* sum += factor * a, for the first `count` residues and at most seven more. */
    void (*scale_add)(tc_poly *sum, const tc_poly *a, size_t count, uint64_t factor);
} tc_ring;

/* The fastest build that the processor has; with TIMECRYPT_PORTABLE=1, the portable one. */
const tc_ring *tc_ring_chosen(void);

/* Each that it has, from the portable one to the fastest; NULL after the last. */
const tc_ring *tc_ring_build(size_t number);

#endif
