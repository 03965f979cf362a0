/* ciphertexts: encrypts a tile, has a filter bank applied, and prints all of that as JSON for
 * seal.js, with the key. The numbers are synthetic. */
#include <inttypes.h>
#include <stdio.h>

#include "base/splitmix.h"
#include "crypto/lattice/product.h"
#include "crypto/secret/bfv.h"

#define MUST(call) TC_ASSERT((call) == TC_OK)

enum {
    TILE = 64,
    CHANNELS = 8,
    OUTPUTS = 2,
    INPUTS = 2,
    SHIFT = 26
};

static void print(const char *name, const uint64_t *numbers, size_t count)
{
    printf("\"%s\":[", name);
    for (size_t i = 0; i < count; i++) {
        printf("%s%" PRId64, i > 0 ? "," : "", (int64_t)numbers[i]);
    }
    printf("],");
}

static void add_input(tc_bfv_key *key, const tc_product *product, size_t i, uint64_t *state,
                      tc_buf *tiles)
{
    int16_t x[TC_RING_DEGREE] = {0};
    tc_poly a, b, plain = {0};
    for (size_t n = 0; n < (size_t)TILE * CHANNELS; n++) {
        x[n] = (int16_t)((int)(tc_splitmix(state) % 511) - 255);
        plain.at[n] = (uint64_t)x[n];
    }
    tc_residues_expand(&product->seed, i, &a);
    tc_bfv_encrypt(key, &a, x, SHIFT, &b);
    tc_residues_store(b.at, TC_RING_DEGREE, tc_buf_extend(tiles, TC_POLY_BYTES));
    printf("%s{", i > 0 ? "," : "");
    print("x", plain.at, TC_RING_DEGREE);
    print("a", a.at, TC_RING_DEGREE);
    print("b", b.at, TC_RING_DEGREE);
    tc_packing_weights(&product->packing, &product->bank, 0, i, &plain);
    print("weights", plain.at, TC_RING_DEGREE);
    printf("\"number\":%zu}", i);
}

static void print_reply(tc_bfv_key *key, const tc_product *product)
{
    uint16_t places[TC_RING_DEGREE];
    int64_t results[TC_RING_DEGREE];
    tc_poly a, b;
    tc_buf reply = {0};
    MUST(tc_product_check(product));
    MUST(tc_product_compute(product, &reply));
    size_t count =
        tc_packing_wanted(&product->packing, &product->bank, product->tiles.data, places);
    tc_cursor in = tc_cursor_over(tc_buf_view(&reply));
    tc_residues_take(&in, TC_RING_DEGREE, a.at);
    tc_residues_take(&in, count, b.at);
    TC_ASSERT(tc_cursor_done(&in));
    tc_bfv_decrypt(key, &a, b.at, places, count, SHIFT, results);
    print("a", a.at, TC_RING_DEGREE);
    print("b", b.at, count);
    print("results", (const uint64_t *)results, count);
    for (size_t i = 0; i < count; i++) {
        b.at[i] = places[i];
    }
    print("places", b.at, count);
    tc_buf_free(&reply);
}

int main(void)
{
    static const uint32_t taps[] = {0, 1, 2, 8, 9, 10};
    int8_t weights[TC_COUNT(taps) * OUTPUTS * INPUTS * CHANNELS];
    uint64_t state = 1;
    for (size_t i = 0; i < TC_COUNT(weights); i++) {
        weights[i] = (int8_t)tc_splitmix(&state);
    }
    tc_product product = {{OUTPUTS, (size_t)INPUTS * CHANNELS, TC_COUNT(taps), taps, weights},
                          {TILE, CHANNELS, OUTPUTS},
                          .seed = {{9}}};
    tc_bfv_key *key;
    tc_buf tiles = {0};
    MUST(tc_bfv_key_new(&key));
    for (size_t i = 0; i < tc_packing_mask_bytes(&product.packing, &product.bank); i++) {
        tc_buf_u8(&tiles, 0x3f);
    }
    printf("{\"inputs\":[");
    for (size_t i = 0; i < INPUTS; i++) {
        add_input(key, &product, i, &state, &tiles);
    }
    printf("],");
    product.tiles = tc_buf_view(&tiles);
    print_reply(key, &product);
    print("negatedKey", key->negated.at, TC_RING_DEGREE);
    printf("\"shift\":%d}\n", SHIFT);
    tc_bfv_key_free(key);
    tc_buf_free(&tiles);
    return 0;
}
