#include "client/core/inference/encrypted.h"
#include "client/core/inference/evaluate.h"
#include "crypto/secret/bfv.h"
#include "tests/support/check.h"

#include <math.h>

typedef enum {
    HONEST,
    FLIPS_A_BIT,
    ADDS_ONE_TO_A_RESULT, /* as a server would that guesses at the data */
    SWAPS_TWO_OUTPUTS,
    CHANGES_A_WEIGHT,
    SENDS_ZEROS,
    REPLAYS,
    CUTS_SHORT,
    ADDS_A_BYTE,
    LIE_COUNT
} lie;

/* A network of one linear step, and a server for it. */
typedef struct {
    Network__Linear linear;
    Network__Axis rows, columns;
    tc_network network;
    tc_encrypted_network *encrypted;
    uint64_t random;

    lie lie;
    tc_buf reply;
    size_t requests, bytes;
} rig;

static void spoil(rig *r)
{
    uint8_t *reply = r->reply.data, first[TC_POLY_BYTES];
    uint64_t results[4];
    tc_cursor in = tc_cursor_over(tc_bytes_at(reply + TC_POLY_BYTES, 25));
    switch (r->lie) {
    case FLIPS_A_BIT:
        reply[random_below(&r->random, (int64_t)r->reply.len)] ^= 1 << random_below(&r->random, 8);
        break;
    case ADDS_ONE_TO_A_RESULT:
        tc_residues_take(&in, 4, results);
        results[0] = (results[0] + 1) % TC_RING_MODULUS;
        tc_residues_store(results, 4, reply + TC_POLY_BYTES);
        break;
    case SWAPS_TWO_OUTPUTS:
        memcpy(first, reply, sizeof first);
        memcpy(reply, reply + r->reply.len / 2, sizeof first);
        memcpy(reply + r->reply.len / 2, first, sizeof first);
        break;
    case SENDS_ZEROS:
        memset(reply, 0, r->reply.len);
        break;
    case CUTS_SHORT:
        r->reply.len = (size_t)random_below(&r->random, (int64_t)r->reply.len);
        break;
    case ADDS_A_BYTE:
        tc_buf_u8(&r->reply, 0);
        break;
    default:
        break;
    }
}

static tc_status serve(void *context, const tc_product *asked, const tc_hash *hash, tc_bytes *reply)
{
    rig *r = context;
    tc_product product = *asked;
    tc_buf weights = {0};
    tc_buf_put(&weights, tc_bytes_at(asked->bank.weights, tc_filter_bank_size(&asked->bank)));
    cr_assert(TC_SAME(TC_HASH(TC_LABEL_WEIGHTS, tc_buf_view(&weights)), *hash));
    weights.data[0] ^= r->lie == CHANGES_A_WEIGHT;
    product.bank.weights = (const int8_t *)weights.data;
    OK(tc_product_check(&product));
    if (r->lie != REPLAYS) {
        r->reply.len = 0;
        OK(tc_product_compute(&product, &r->reply));
    }
    spoil(r);
    *reply = tc_buf_view(&r->reply);
    r->requests++;
    r->bytes += product.tiles.len + reply->len;
    tc_buf_free(&weights);
    return TC_OK;
}

static Network__Axis axis(uint32_t size, uint32_t kernel, uint32_t stride, uint32_t dilation,
                          uint32_t before, uint32_t after)
{
    Network__Axis made = NETWORK__AXIS__INIT;
    uint32_t span = (kernel - 1) * dilation + 1;
    made.size = TC_MAX(size + before + after, span) - before - after;
    made.kernel = kernel;
    made.stride = stride;
    made.dilation = dilation;
    made.pad_before = before;
    made.pad_after = after;
    made.output_size = (made.size + before + after - span) / stride + 1;
    return made;
}

static Network__Axis plain_axis(uint32_t size, uint32_t kernel)
{
    return axis(size, kernel, 1, 1, 0, 0);
}

static void shape(rig *r, uint32_t channels, uint32_t outputs, Network__Axis rows,
                  Network__Axis columns)
{
    *r = (rig){NETWORK__LINEAR__INIT, rows, columns, .random = r->random};
    r->linear.images = 1;
    r->linear.channels = channels;
    r->linear.outputs = outputs;
    r->linear.rows = &r->rows;
    r->linear.columns = &r->columns;
}

/* Every weight is `weight`, or with 0 random. */
static void start(rig *r, int weight)
{
    Network__Linear *linear = &r->linear;
    linear->weights.len =
        (size_t)linear->outputs * linear->channels * r->rows.kernel * r->columns.kernel;
    OK(TC_NEW(linear->weights.data, linear->weights.len));
    OK(TC_NEW(linear->scales, linear->outputs));
    for (size_t i = 0; i < linear->weights.len; i++) {
        linear->weights.data[i] =
            (uint8_t)(weight != 0 ? (uint64_t)weight : tc_splitmix(&r->random));
    }
    for (linear->n_scales = 0; linear->n_scales < linear->outputs; linear->n_scales++) {
        linear->scales[linear->n_scales] = 1;
    }
    Network__Step step = NETWORK__STEP__INIT, *steps = &step;
    Network__Network stored = NETWORK__NETWORK__INIT;
    uint32_t input = 0, size = linear->images * linear->channels * r->rows.size * r->columns.size;
    step.operands = &input;
    step.kind_case = NETWORK__STEP__KIND_LINEAR;
    step.linear = linear;
    stored.input_shape = &size;
    stored.steps = &steps;
    step.n_operands = stored.n_input_shape = stored.n_steps = stored.output = 1;
    stored.format = TC_NETWORK_FORMAT;
    tc_buf packed = {0};
    OK(tc_message_pack(&stored.base, &packed));
    OK(tc_network_load(tc_buf_view(&packed), &r->network));
    OK(tc_encrypted_network_new(&r->network, serve, r, &r->encrypted));
    tc_buf_free(&packed);
}

static void finish(rig *r)
{
    tc_encrypted_network_free(r->encrypted);
    tc_network_free(&r->network);
    tc_buf_free(&r->reply);
    free(r->linear.weights.data);
    free(r->linear.scales);
}

/* Every number of the inputs is `value`, or with NaN random. What it accepts must be right. */
static tc_status run(rig *r, size_t batch, double value, double *first_output)
{
    size_t in = batch * tc_network_input_size(&r->network),
           out = batch * tc_network_output_size(&r->network);
    double *inputs, *outputs;
    OK(TC_NEW(inputs, in));
    OK(TC_NEW(outputs, 2 * out));
    for (size_t i = 0; i < in; i++) {
        inputs[i] = isnan(value) ? (double)random_below(&r->random, 511) - 255 : value;
    }
    r->requests = r->bytes = 0;
    tc_status status = tc_encrypted_network_evaluate(r->encrypted, batch, inputs, outputs);
    if (status == TC_OK) {
        OK(tc_network_evaluate(&r->network, tc_local_multiplier(), batch, inputs, outputs + out));
        cr_assert(memcmp((void *)outputs, (void *)(outputs + out), out * sizeof *outputs) == 0);
        *first_output = outputs[0];
    }
    free(inputs);
    free(outputs);
    return status;
}

static uint32_t up_to(rig *r, uint32_t most)
{
    return 1 + (uint32_t)random_below(&r->random, most);
}

static Network__Axis random_axis(rig *r, uint32_t most)
{
    uint32_t size = up_to(r, most), kernel = up_to(r, 5), stride = up_to(r, 4);
    uint32_t dilation = up_to(r, 3), before = up_to(r, 3) - 1;
    return axis(size, kernel, stride, dilation, before, up_to(r, 3) - 1);
}

Test(encrypted, any_geometry_gives_what_the_client_would_compute_itself)
{
    rig r = {.random = 1};
    double output;
    for (size_t round = 0; round < 120; round++) {
        bool is_wide = round % 10 == 0; /* so that it is cut into strips */
        Network__Axis rows = round % 3 == 1 ? plain_axis(1, 1) : random_axis(&r, is_wide ? 6 : 20),
                      columns = random_axis(&r, is_wide ? 3000 : 30);
        uint32_t channels = up_to(&r, is_wide ? 2 : 9);
        shape(&r, channels, up_to(&r, is_wide ? 2 : 9), rows, columns);
        r.linear.images = up_to(&r, 2);
        r.linear.input_channels_last = up_to(&r, 3) == 1;
        r.linear.output_channels_last = up_to(&r, 3) == 1;
        start(&r, 0);
        for (size_t batch = 1; batch <= 3; batch += 2) {
            OK(run(&r, batch, NAN, &output));
            uint64_t planned = tc_encrypted_network_bytes(r.encrypted, batch, true);
            cr_assert(r.bytes >= planned && r.bytes <= planned + planned / TC_POLY_BYTES);
        }
        finish(&r);
    }
}

Test(encrypted, the_largest_weights_and_inputs_are_exact_even_where_a_layer_is_cut)
{
    static const uint32_t sizes[][2] = {{1, 1}, {64, 600}, {2048, 3}, {9000, 2}, {70000, 1}};
    rig r = {0};
    for (size_t i = 0; i < TC_COUNT(sizes); i++) {
        shape(&r, sizes[i][0], sizes[i][1], plain_axis(1, 1), plain_axis(1, 1));
        start(&r, INT8_MIN);
        for (int sign = -1; sign <= 1; sign += 2) {
            double output = 0;
            OK(run(&r, 1, sign * 255, &output));
            cr_assert_eq(output, sign * 255.0 * INT8_MIN * sizes[i][0]);
        }
        cr_assert_eq(r.requests > 1, sizes[i][0] > 2048 || sizes[i][1] == 600, "case %zu", i);
        finish(&r);
    }
}

/* A result's noise is a sum of noises times weights. Here they are all as large as can be. */
Test(encrypted, noise_has_the_variance_that_its_bound_assumes)
{
    enum {
        INPUTS = 8
    };
    const int16_t zeros[TC_RING_DEGREE] = {0};
    uint16_t places[TC_RING_DEGREE];
    int64_t noise[TC_RING_DEGREE];
    uint64_t state = 5;
    tc_poly a, b, weights, sum_a = {0}, sum_b = {0};
    tc_bfv_key *key;
    OK(tc_bfv_key_new(&key));
    for (size_t input = 0; input < INPUTS; input++) {
        for (size_t i = 0; i < TC_RING_DEGREE; i++) {
            weights.at[i] = tc_ring_residue(random_below(&state, 2) == 0 ? -128 : 128);
            places[i] = (uint16_t)i;
        }
        key->ring->forward(&weights);
        tc_residues_expand(&(tc_ring_seed){0}, input, &a);
        tc_bfv_encrypt(key, &a, zeros, 20, &b);
        key->ring->multiply_add(&sum_a, &weights, &a);
        key->ring->multiply_add(&sum_b, &weights, &b);
    }
    key->ring->inverse(&sum_b);
    tc_bfv_decrypt(key, &sum_a, sum_b.at, places, TC_RING_DEGREE, 0, noise);
    double deviation = 3.24 * 128 * sqrt((double)INPUTS * TC_RING_DEGREE), squares = 0, largest = 0;
    for (size_t i = 0; i < TC_RING_DEGREE; i++) {
        squares += pow((double)noise[i] / deviation, 2);
        largest = fmax(largest, fabs((double)noise[i]) / deviation);
    }
    cr_assert(fabs(squares / TC_RING_DEGREE - 1) < 0.25 && largest < 8);
    tc_bfv_key_free(key);
}

/* Each run has a key of its own, so this also shows that the verdict does not depend on one. */
Test(encrypted, every_lie_is_refused_whatever_the_data)
{
    static const double values[] = {0, 255, -255, NAN};
    rig r = {.random = 2};
    double output;
    shape(&r, 3, 4, plain_axis(1, 1), plain_axis(1024, 3));
    start(&r, 0);
    for (size_t round = 0; round < 40; round++) {
        for (lie told = FLIPS_A_BIT; told < LIE_COUNT; told++) {
            r.lie = HONEST;
            OK(run(&r, 1, values[round % TC_COUNT(values)], &output));
            r.lie = told;
            cr_assert_eq(run(&r, 1, values[round % TC_COUNT(values)], &output), TC_ERR_VERIFY,
                         "lie %d", told);
        }
    }
    finish(&r);
}

Test(encrypted, what_is_sent_has_one_size_whatever_the_data)
{
    static const double values[] = {0, 1e300, 5e-324, NAN};
    rig r = {.random = 3};
    double output;
    shape(&r, 3, 5, plain_axis(9, 3), plain_axis(9, 3));
    start(&r, 0);
    OK(run(&r, 7, NAN, &output));
    size_t bytes = r.bytes;
    for (size_t i = 0; i < TC_COUNT(values); i++) {
        OK(run(&r, 7, values[i], &output));
        cr_assert_eq(r.bytes, bytes);
    }
    finish(&r);
}
