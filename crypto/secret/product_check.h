/* product_check: verifies a server's products (crypto/lattice/product.h) without decrypting them.
 *
 * The server owes out[j] = sum over i of W[j][i] * in[i]. The client draws secret residues r[j],
 * and keeps V[i] = sum over j of r[j] * W[j][i]. For each tile it then checks that
 *
 *   sum over j of r[j] * out[j] = sum over i of V[i] * in[i]
 *
 * in all of a, and in the wanted coefficients of b (after Freivalds, 1977). It does so twice, with
 * independent r, so a wrong reply passes with a chance of about 2^-100. The verdict depends on the
 * reply and on r, and on neither the key nor the data. It is the only branch on a secret. */
#ifndef TC_CRYPTO_SECRET_PRODUCT_CHECK_H
#define TC_CRYPTO_SECRET_PRODUCT_CHECK_H

#include "crypto/lattice/packing.h"

enum {
    TC_PRODUCT_CHECKS = 2
};

/* For one filter bank and one packing, and any number of requests. Zeroed, it is none. */
typedef struct {
    const tc_ring *ring;
    size_t inputs, outputs;
    uint64_t *negated; /* -r, by output and check */
    tc_poly *combined; /* the values of V, by input and check */
} tc_product_checker;

/* Call tc_product_checker_free whatever this returns. That wipes it. */
TC_MUST_CHECK tc_status tc_product_checker_init(const tc_filter_bank *bank,
                                                const tc_packing *packing,
                                                tc_product_checker *checker);
void tc_product_checker_free(tc_product_checker *checker);

/* One tile's right side less its left, so far. It starts zeroed, and is secret. */
typedef struct {
    tc_poly a[TC_PRODUCT_CHECKS], b[TC_PRODUCT_CHECKS];
} tc_product_balance;

/* Add the values of each input, then narrow b to its wanted coefficients, whose places rise, and
 * then take off each output: the values of its a, and `count` coefficients of its b. */
void tc_product_check_input(const tc_product_checker *checker, size_t i, const tc_poly *a,
                            const tc_poly *b, tc_product_balance *balance);
void tc_product_check_narrow(const tc_product_checker *checker, const uint16_t *places,
                             size_t count, tc_product_balance *balance);
void tc_product_check_output(const tc_product_checker *checker, size_t j, const tc_poly *a,
                             const tc_poly *b, size_t count, tc_product_balance *balance);

/* Whether all these have come to zero. Each output's b must have had zeros after its count, up to a
 * multiple of eight. */
bool tc_product_check_passes(const tc_product_balance *balances, size_t count);

#endif
