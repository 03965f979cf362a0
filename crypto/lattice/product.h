/* product: a server's part in encrypted inference. It applies a filter bank to encrypted tiles.
 *
 * A ciphertext is two polynomials, a and b. A request has a seed, from which the a of input i of
 * tile t is polynomial number t * inputs + i, and then for each tile:
 *
 *   its mask of wanted positions; for each input, the values of b
 *
 * The reply has, for each output j and then each tile:
 *
 *   the values of a; the wanted coefficients of b */
#ifndef TC_CRYPTO_LATTICE_PRODUCT_H
#define TC_CRYPTO_LATTICE_PRODUCT_H

#include "crypto/lattice/packing.h"
#include "crypto/lattice/residues.h"

/* Of one request. The last takes about a second in portable C. */
enum {
    TC_PRODUCT_MAX_WEIGHTS = 8 << 20,
    TC_PRODUCT_MAX_POLYS = 1024,      /* in, and out */
    TC_PRODUCT_MAX_PRODUCTS = 1 << 17 /* tiles times inputs times outputs */
};

/* A request names its weights by their hash under this label. */
#define TC_LABEL_WEIGHTS "timecrypt v1 weights"

/* It borrows its bytes. */
typedef struct {
    tc_filter_bank bank;
    tc_packing packing;
    tc_ring_seed seed;
    tc_bytes tiles;
} tc_product;

static inline size_t tc_product_tile_bytes(const tc_packing *packing, const tc_filter_bank *bank)
{
    return tc_packing_mask_bytes(packing, bank) + tc_packing_inputs(packing, bank) * TC_POLY_BYTES;
}

/* How many tiles a request can have; 0 if even one is past the limits. */
size_t tc_product_max_tiles(const tc_packing *packing, const tc_filter_bank *bank);

/* TC_ERR_INVALID or TC_ERR_LIMIT unless all is in order. It does not look at the weights. */
TC_MUST_CHECK tc_status tc_product_check(const tc_product *product);

/* Appends the reply to one that has been checked. */
TC_MUST_CHECK tc_status tc_product_compute(const tc_product *product, tc_buf *reply);

#endif
