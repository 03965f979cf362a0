#include "crypto/lattice/product.h"

#include <stdlib.h>

size_t tc_product_max_tiles(const tc_packing *packing, const tc_filter_bank *bank)
{
    size_t inputs = tc_packing_inputs(packing, bank), outputs = tc_packing_outputs(packing, bank);
    return TC_MIN(TC_PRODUCT_MAX_POLYS / TC_MAX(inputs, outputs),
                  TC_PRODUCT_MAX_PRODUCTS / (inputs * outputs));
}

static bool is_within(size_t number, size_t most)
{
    return number >= 1 && number <= most;
}

tc_status tc_product_check(const tc_product *product)
{
    const tc_filter_bank *bank = &product->bank;
    const tc_packing *packing = &product->packing;
    if (!is_within(bank->outputs, TC_PRODUCT_MAX_WEIGHTS) ||
        !is_within(bank->channels, TC_PRODUCT_MAX_WEIGHTS) ||
        !is_within(bank->tap_count, TC_RING_DEGREE) ||
        tc_filter_bank_size(bank) > TC_PRODUCT_MAX_WEIGHTS) {
        return TC_FAIL(TC_ERR_INVALID, "a filter bank has 1 to %d weights", TC_PRODUCT_MAX_WEIGHTS);
    }
    for (size_t i = 1; i < bank->tap_count; i++) {
        if (bank->taps[i] <= bank->taps[i - 1]) {
            return TC_FAIL(TC_ERR_INVALID, "a filter bank's taps must rise");
        }
    }
    if (!is_within(packing->tile, TC_RING_DEGREE) || packing->tile <= tc_filter_bank_reach(bank) ||
        !is_within(packing->channels, TC_RING_DEGREE / packing->tile) ||
        !is_within(packing->outputs, TC_RING_DEGREE / packing->tile / packing->channels)) {
        return TC_FAIL(TC_ERR_INVALID, "the tiles are shorter than the taps reach, or do not fit");
    }
    size_t tile_bytes = tc_product_tile_bytes(packing, bank);
    if (product->tiles.len == 0 || product->tiles.len % tile_bytes != 0) {
        return TC_FAIL(TC_ERR_INVALID, "each tile has %zu bytes", tile_bytes);
    }
    return product->tiles.len / tile_bytes <= tc_product_max_tiles(packing, bank)
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT,
                         "a request has at most %d polynomials each way, and %d products",
                         TC_PRODUCT_MAX_POLYS, TC_PRODUCT_MAX_PRODUCTS);
}

typedef struct {
    const tc_product *product;
    const tc_ring *ring;
    size_t tiles, inputs, tile_bytes;
    tc_poly *given; /* a and b, for each tile and input */
    tc_poly *sums;  /* a and b, for each tile */
    tc_poly *scratch;
} computing;

static tc_status take_tiles(const computing *c)
{
    const tc_product *product = c->product;
    tc_cursor in = tc_cursor_over(product->tiles);
    for (size_t n = 0; n < c->tiles * c->inputs; n++) {
        if (n % c->inputs == 0) {
            tc_cursor_take(&in, tc_packing_mask_bytes(&product->packing, &product->bank));
        }
        tc_residues_expand(&product->seed, n, &c->given[2 * n]);
        tc_residues_take(&in, TC_RING_DEGREE, c->given[2 * n + 1].at);
    }
    return tc_cursor_done(&in) ? TC_OK
                               : TC_FAIL(TC_ERR_INVALID, "a residue is not below the modulus");
}

static tc_status put_sum(const computing *c, size_t tile, tc_buf *reply)
{
    const tc_product *product = c->product;
    uint16_t places[TC_RING_DEGREE];
    size_t count = tc_packing_wanted(&product->packing, &product->bank,
                                     product->tiles.data + tile * c->tile_bytes, places);
    tc_poly *a = &c->sums[2 * tile], *b = a + 1;
    c->ring->inverse(b);
    for (size_t i = 0; i < count; i++) {
        c->scratch->at[i] = b->at[places[i]];
    }
    uint8_t *to = tc_buf_extend(reply, TC_POLY_BYTES + tc_residues_bytes(count));
    TC_TRY(tc_buf_status(reply));
    tc_residues_store(a->at, TC_RING_DEGREE, to);
    tc_residues_store(c->scratch->at, count, to + TC_POLY_BYTES);
    return TC_OK;
}

/* Weights are transformed as they are needed. Keeping them would take up to 2,000 times their size.
 */
static tc_status put_output(const computing *c, size_t j, tc_buf *reply)
{
    memset(c->sums, 0, 2 * c->tiles * sizeof *c->sums);
    for (size_t i = 0; i < c->inputs; i++) {
        tc_packing_weights(&c->product->packing, &c->product->bank, j, i, c->scratch);
        c->ring->forward(c->scratch);
        for (size_t half = 0; half < 2 * c->tiles; half++) {
            c->ring->multiply_add(&c->sums[half], c->scratch,
                                  &c->given[2 * (half / 2 * c->inputs + i) + half % 2]);
        }
    }
    for (size_t tile = 0; tile < c->tiles; tile++) {
        TC_TRY(put_sum(c, tile, reply));
    }
    return TC_OK;
}

tc_status tc_product_compute(const tc_product *product, tc_buf *reply)
{
    computing c = {product, tc_ring_chosen(),
                   .inputs = tc_packing_inputs(&product->packing, &product->bank),
                   .tile_bytes = tc_product_tile_bytes(&product->packing, &product->bank)};
    c.tiles = product->tiles.len / c.tile_bytes;
    TC_TRY(tc_polys_new(2 * c.tiles * (c.inputs + 1) + 1, &c.given));
    c.sums = c.given + 2 * c.tiles * c.inputs;
    c.scratch = c.sums + 2 * c.tiles;
    tc_status status = take_tiles(&c);
    for (size_t j = 0; j < tc_packing_outputs(&product->packing, &product->bank); j++) {
        TC_THEN(status, put_output(&c, j, reply));
    }
    free(c.given);
    return status;
}
