/* The vectors of docs/inference-specification.md are what the code makes. */
#include "client/core/inference/layer.h"
#include "crypto/secret/bfv.h"
#include "tests/spec/page.h"
#include "tests/support/check.h"

#include <inttypes.h>

TestSuite(inference, .init = page_open_inference, .fini = page_close);

/* The page's bank and request. */
enum {
    CHANNELS = 3,
    OUTPUTS = 3,
    TILE = 6,
    PER_POLY = 2, /* channels, and outputs */
    POLYS = 2,    /* of a tile, each way */
    TILES = 2,
    NOISES = 2 * TC_BFV_MAX_NOISE + 1
};
static const tc_packing packing = {TILE, PER_POLY, PER_POLY};
static const uint8_t masks[TILES] = {0x0f, 0x05};

static tc_ring_seed seed;

static void put_residues(const uint64_t *residues, size_t count, tc_buf *out)
{
    tc_residues_store(residues, count, tc_buf_extend(out, tc_residues_bytes(count)));
}

static void put_number(int64_t number, tc_buf *out)
{
    tc_buf_printf(out, "%s%" PRId64, out->len > 0 ? " " : "", number);
}

static void expect_poly_hashed(const char *name, const tc_poly *poly)
{
    uint8_t bytes[TC_POLY_BYTES];
    tc_residues_store(poly->at, TC_RING_DEGREE, bytes);
    expect_hashed(name, TC_BYTES_OF(bytes));
}

static void check_expansion(void)
{
    tc_poly poly;
    tc_buf out = {0};
    tc_residues_expand(&seed, 1, &poly);
    put_residues(poly.at, 3, &out);
    expect_written("expanded_start", &out);
    expect_poly_hashed("expanded_hash", &poly);
}

static void make_key(const tc_ring *ring, int64_t sign, tc_poly *values)
{
    for (size_t k = 0; k < TC_RING_DEGREE; k++) {
        values->at[k] = tc_ring_residue(sign * ((int64_t)(k % 3) - 1));
    }
    ring->forward(values);
}

static void check_transform(const tc_ring *ring)
{
    tc_poly poly = {{0, 1}};
    tc_buf out = {0};
    ring->forward(&poly);
    for (size_t i = 0; i < 4; i++) {
        put_number((int64_t)poly.at[i], &out);
    }
    expect_written("values_of_x", &out);
    make_key(ring, 1, &poly);
    expect_poly_hashed("key_hash", &poly);
}

static void check_packing(const tc_layer_part *part)
{
    tc_poly poly;
    tc_buf out = {0};
    EXPECT_VECTOR("weights_hash", part->weights_hash);
    put_number(part->shift, &out);
    expect_written("shift", &out);
    tc_packing_weights(&packing, &part->bank, 0, 0, &poly);
    for (size_t k = 0; k < 24; k++) {
        bool is_negative = poly.at[k] > TC_RING_MODULUS / 2;
        put_number((int64_t)(poly.at[k] - (is_negative ? TC_RING_MODULUS : 0)), &out);
    }
    expect_written("weight_polynomial", &out);
}

/* The code draws its own noise. So this adds the page's, and requires that the code's ciphertext
 * differs from the result by no more than two noises can. */
static void put_input(tc_bfv_key *key, size_t n, const int16_t *x, unsigned shift, tc_buf *tiles)
{
    tc_poly a, b, drawn;
    tc_residues_expand(&seed, n, &a);
    for (size_t k = 0; k < TC_RING_DEGREE; k++) {
        b.at[k] = tc_ring_residue(x[k] * (INT64_C(1) << shift) + (int64_t)((k + n) % NOISES) -
                                  TC_BFV_MAX_NOISE);
    }
    key->ring->forward(&b);
    key->ring->multiply_add(&b, &a, &key->negated);
    put_residues(b.at, TC_RING_DEGREE, tiles);

    tc_bfv_encrypt(key, &a, x, shift, &drawn);
    key->ring->inverse(&b);
    key->ring->inverse(&drawn);
    bool is_near = true;
    for (size_t k = 0; k < TC_RING_DEGREE; k++) {
        uint64_t apart = tc_ring_residue((int64_t)b.at[k] - (int64_t)drawn.at[k]);
        is_near &= TC_MIN(apart, TC_RING_MODULUS - apart) < NOISES;
    }
    cr_expect(is_near);
}

static void put_tiles(tc_bfv_key *key, unsigned shift, tc_buf *tiles)
{
    const char *samples = given_text("samples");
    for (size_t tile = 0; tile < TILES; tile++) {
        int16_t x[POLYS][TC_RING_DEGREE] = {0};
        for (size_t at = 0; at < (size_t)CHANNELS * TILE; at++) {
            size_t channel = at / TILE;
            char *end;
            x[channel / PER_POLY][channel % PER_POLY * TILE + at % TILE] =
                (int16_t)strtol(samples, &end, 10);
            samples = end;
        }
        tc_buf_u8(tiles, masks[tile]);
        for (size_t i = 0; i < POLYS; i++) {
            put_input(key, tile * POLYS + i, x[i], shift, tiles);
        }
    }
    cr_expect_str_empty(samples);
}

static void check_results(tc_bfv_key *key, const tc_layer_part *part, tc_bytes products)
{
    tc_cursor in = tc_cursor_over(products);
    tc_buf out = {0};
    for (size_t n = 0; n < (size_t)POLYS * TILES; n++) {
        uint16_t places[TC_RING_DEGREE];
        int64_t results[TC_RING_DEGREE];
        tc_poly a, b;
        size_t count = tc_packing_wanted(&packing, &part->bank, &masks[n % TILES], places);
        tc_residues_take(&in, TC_RING_DEGREE, a.at);
        if (n + 1 == (size_t)POLYS * TILES) {
            expect_vector("products_end", in.rest);
        }
        tc_residues_take(&in, count, b.at);
        tc_bfv_decrypt(key, &a, b.at, places, count, part->shift, results);
        for (size_t i = 0; i < count; i++) {
            put_number(results[i], &out);
        }
    }
    cr_expect(tc_cursor_done(&in));
    expect_written("results", &out);
}

static void check_call(const tc_layer_part *part)
{
    tc_bfv_key *key;
    tc_buf tiles = {0}, products = {0};
    OK(tc_bfv_key_new(&key));
    make_key(key->ring, -1, &key->negated);
    put_tiles(key, part->shift, &tiles);
    expect_vector("tiles_start", tc_bytes_at(tiles.data, 1 + tc_residues_bytes(4)));
    expect_hashed("tiles_hash", tc_buf_view(&tiles));

    const tc_product product = {part->bank, packing, seed, tc_buf_view(&tiles)};
    OK(tc_product_check(&product));
    OK(tc_product_compute(&product, &products));
    expect_hashed("products_hash", tc_buf_view(&products));
    check_results(key, part, tc_buf_view(&products));
    tc_buf_free(&tiles);
    tc_buf_free(&products);
    tc_bfv_key_free(key);
}

Test(inference, every_vector_agrees_with_the_code)
{
    GIVEN("seed", seed);
    check_expansion();
    for (size_t number = 0; tc_ring_build(number) != NULL; number++) {
        check_transform(tc_ring_build(number));
    }

    /* A Conv whose two taps are two samples apart makes the page's bank. */
    uint8_t weights[OUTPUTS * CHANNELS * 2];
    GIVEN("weights", weights);
    Network__Axis rows = {.size = 1, .output_size = 1, .kernel = 1, .stride = 1, .dilation = 1};
    Network__Axis columns = {
        .size = TILE, .output_size = TILE - 2, .kernel = 2, .stride = 1, .dilation = 2};
    const Network__Linear linear = {.images = 1,
                                    .channels = CHANNELS,
                                    .outputs = OUTPUTS,
                                    .rows = &rows,
                                    .columns = &columns,
                                    .weights = {sizeof weights, weights}};
    tc_arena arena = {0};
    tc_layer layer;
    OK(tc_layer_make(&linear, &(tc_layer_room){sizeof weights, 1}, &arena, &layer));
    check_packing(&layer.parts.items[0]);
    check_call(&layer.parts.items[0]);
    expect_every_vector_used(TOPIC_GENERAL);
    TC_VEC_FREE(&layer.parts);
    tc_arena_free(&arena);
}
