/* models: ONNX files, stored networks, and both messages of an inference. Whoever shares a model
 * may have made it by hand. */
#include <math.h>

#include "client/core/inference/encrypted.h"
#include "client/core/inference/evaluate.h"
#include "client/core/inference/onnx.h"
#include "tests/fuzz/fuzz.h"

enum {
    SMALL = 4096 /* only networks whose values are no larger are run */
};

/* tests/fuzz/model.txtpb, encoded. */
extern const uint8_t fuzz_model[];
extern const size_t fuzz_model_len;

typedef struct {
    tc_buf reply;
    void (*note)(const tc_product *product, tc_bytes reply);
    const tc_bytes *instead; /* of the first reply */
} server;

static tc_status serve(void *context, const tc_product *product, const tc_hash *hash,
                       tc_bytes *reply)
{
    (void)hash;
    server *s = context;
    s->reply.len = 0;
    MUST(tc_product_check(product));
    MUST(tc_product_compute(product, &s->reply));
    *reply = s->instead != NULL ? *s->instead : tc_buf_view(&s->reply);
    if (s->note != NULL) {
        s->note(product, *reply);
    }
    return TC_OK;
}

static bool is_small(const tc_network *network)
{
    bool small = network->stored->n_steps <= 64;
    for (size_t i = 0; i < network->stored->n_steps && small; i++) {
        const Network__Step *step = network->stored->steps[i];
        small = network->sizes[i + 1] <= SMALL &&
                (step->kind_case != NETWORK__STEP__KIND_POOL ||
                 (uint64_t)step->pool->rows->kernel * step->pool->columns->kernel <= SMALL);
    }
    return small && network->sizes[0] <= SMALL;
}

/* Unless a reply is refused, the server's results must be the client's own. */
static tc_status run_both_ways(const tc_network *network, tc_encrypted_network *encrypted)
{
    static double input[SMALL], got[SMALL], wanted[SMALL];
    for (size_t i = 0; i < SMALL; i++) {
        input[i] = (double)(i * 37 % 101) - 50;
    }
    TC_TRY(tc_encrypted_network_evaluate(encrypted, 1, input, got));
    MUST(tc_network_evaluate(network, tc_local_multiplier(), 1, input, wanted));
    for (size_t i = 0; i < tc_network_output_size(network); i++) {
        REQUIRE(got[i] == wanted[i] || (isnan(got[i]) && isnan(wanted[i])));
    }
    return TC_OK;
}

static bool run_with(tc_bytes packed, server s)
{
    tc_network network = {0};
    tc_encrypted_network *encrypted = NULL;
    bool accepted = tc_network_load(packed, &network) == TC_OK &&
                    tc_encrypted_network_new(&network, serve, &s, &encrypted) == TC_OK;
    if (accepted && is_small(&network) &&
        tc_encrypted_network_bytes(encrypted, 1, true) <= 1 << 20) {
        REQUIRE(run_both_ways(&network, encrypted) == (s.instead != NULL ? TC_ERR_VERIFY : TC_OK));
    }
    tc_encrypted_network_free(encrypted);
    tc_network_free(&network);
    tc_buf_free(&s.reply);
    return accepted;
}

static tc_bytes honest_network(void)
{
    static tc_buf packed;
    if (packed.len == 0) {
        MUST(tc_onnx_convert(tc_bytes_at(fuzz_model, fuzz_model_len), &packed));
    }
    return tc_buf_view(&packed);
}

static void sow_files(void)
{
    seed(tc_bytes_at(fuzz_model, fuzz_model_len));
}

static bool run_file(tc_bytes input)
{
    tc_buf packed = {0};
    bool accepted =
        tc_onnx_convert(input, &packed) == TC_OK && run_with(tc_buf_view(&packed), (server){0});
    tc_buf_free(&packed);
    return accepted;
}

static void sow_networks(void)
{
    seed(honest_network());
}

static bool run_network(tc_bytes input)
{
    return run_with(input, (server){0});
}

static void seed_reply(const tc_product *product, tc_bytes reply)
{
    (void)product;
    seed(reply);
}

static void sow_replies(void)
{
    REQUIRE(run_with(honest_network(), (server){.note = seed_reply}));
}

/* No reply that was made without the request can be right. */
static bool run_reply(tc_bytes input)
{
    return run_with(honest_network(), (server){.instead = &input});
}

/* A request's numbers and masks. Its residues and weights, which steer nothing, are zeros. */
static void seed_request(const tc_product *product, tc_bytes reply)
{
    (void)reply;
    const tc_filter_bank *bank = &product->bank;
    const size_t numbers[] = {bank->outputs,
                              bank->channels,
                              product->packing.tile,
                              product->packing.channels,
                              product->packing.outputs,
                              bank->tap_count};
    tc_buf out = {0};
    for (size_t i = 0; i < TC_COUNT(numbers) + bank->tap_count; i++) {
        tc_buf_varint(&out, i < TC_COUNT(numbers) ? numbers[i] : bank->taps[i - TC_COUNT(numbers)]);
    }
    tc_buf_varint(&out, product->tiles.len);
    tc_buf_put(&out,
               tc_bytes_at(product->tiles.data, tc_packing_mask_bytes(&product->packing, bank)));
    seed_buf(&out);
}

static void sow_products(void)
{
    REQUIRE(run_with(honest_network(), (server){.note = seed_request}));
}

static bool run_product(tc_bytes input)
{
    tc_cursor in = tc_cursor_over(input);
    uint32_t numbers[6], taps[64];
    for (size_t i = 0; i < TC_COUNT(numbers); i++) {
        numbers[i] = (uint32_t)tc_cursor_varint(&in, UINT32_MAX);
    }
    tc_product product = {{numbers[0], numbers[1], numbers[5] % TC_COUNT(taps), .taps = taps},
                          .packing = {numbers[2], numbers[3], numbers[4]}};
    for (size_t i = 0; i < product.bank.tap_count; i++) {
        taps[i] = (uint32_t)tc_cursor_varint(&in, UINT32_MAX);
    }
    uint8_t *tiles = NULL;
    int8_t *weights = NULL;
    tc_buf reply = {0};
    product.tiles.len = 1 + (tc_cursor_varint(&in, UINT32_MAX) - 1) % (1 << 17);
    MUST(TC_NEW(tiles, product.tiles.len));
    for (size_t i = 0; i < TC_MIN(in.rest.len, product.tiles.len); i++) {
        tiles[i] = in.rest.data[i];
    }
    product.tiles.data = tiles;
    bool accepted = tc_product_check(&product) == TC_OK;
    if (accepted && product.bank.outputs <= 256) {
        MUST(TC_NEW(weights, tc_filter_bank_size(&product.bank)));
        product.bank.weights = weights;
        accepted = tc_product_compute(&product, &reply) == TC_OK;
    }
    tc_buf_free(&reply);
    free(weights);
    free(tiles);
    return accepted;
}

const decoder model_decoders[] = {
    {"models", "ONNX files", sow_files, run_file, 300},
    {"models", "networks", sow_networks, run_network, 300},
    {"models", "products", sow_products, run_product, 300},
    {"models", "replies", sow_replies, run_reply, 50},
    {0},
};
