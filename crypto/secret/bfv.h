/* bfv: secret-key BFV encryption over crypto/lattice/ring.h, for sums and products with known
 * polynomials only (Brakerski, 2012; Fan and Vercauteren, 2012).
 *
 *   key       s has coefficients -1, 0 and 1, uniformly
 *   noise     e has coefficients of 42 fair bits' sum less 21, so a variance of 10.5
 *   encrypt   b = -a * s + e + 2^shift * x, for a uniform a that is never used again with this key
 *   decrypt   x = (b + a * s) / 2^shift, taken between -q / 2 and q / 2, to the nearest integer
 *
 * A ciphertext can be altered, and how a client reacts to what an altered one decrypts to can
 * reveal the key. So decrypt nothing that has not passed product_check.h. Nothing here branches on
 * a secret.
 */
#ifndef TC_CRYPTO_SECRET_BFV_H
#define TC_CRYPTO_SECRET_BFV_H

#include "crypto/lattice/residues.h"

enum {
    TC_BFV_MAX_NOISE = 21
};

typedef struct {
    tc_poly negated; /* the values of -s */
    tc_poly scratch;
    const tc_ring *ring;
    tc_ring_seed noise_seed;
    uint64_t noises_drawn;
} tc_bfv_key;

/* A fresh key. Freeing wipes it. It must not be used on both sides of a fork. */
TC_MUST_CHECK tc_status tc_bfv_key_new(tc_bfv_key **key);
void tc_bfv_key_free(tc_bfv_key *key);

/* `a` and `b` are values. Each x times 2^shift must be below q / 2 in size. */
void tc_bfv_encrypt(tc_bfv_key *key, const tc_poly *a, const int16_t x[TC_RING_DEGREE],
                    unsigned shift, tc_poly *b);

/* Decrypts some coefficients. `a` has values, and b[i] is the coefficient at places[i]. A shift of
 * 0 gives the noise too, which only tests may see. */
void tc_bfv_decrypt(tc_bfv_key *key, const tc_poly *a, const uint64_t *b, const uint16_t *places,
                    size_t count, unsigned shift, int64_t *x);

#endif
