#include "client/core/inference/encrypted.h"

#include "client/core/inference/evaluate.h"
#include "crypto/secret/aes.h"
#include "crypto/secret/bfv.h"
#include "crypto/secret/product_check.h"

enum {
    /* A request has about this many polynomials each way, unless one tile has more. That fits in
     * one message, and in the processor's cache. */
    USUAL_POLYS = 128,
    /* Past this many polynomials in a model's checkers, one is made afresh for each batch. */
    MAX_KEPT_POLYS = 1 << 14
};

/* How a part was last packed. */
typedef struct {
    size_t batch;
    tc_packing packing;
    tc_product_checker checker;
} packed_part;

typedef struct {
    tc_layer layer;
    packed_part *parts;
} encrypted_step;

struct tc_encrypted_network {
    tc_multiplier multiplier;
    const tc_network *network;
    tc_product_exchange *exchange;
    void *context;
    tc_arena arena;
    encrypted_step *steps; /* zeroed, except for linear ones */
    size_t kept_polys;
    tc_bfv_key *key;

    tc_buf tiles;
    tc_poly *polys; /* room for one request's balances and outputs */
    size_t poly_count;
};

/* One request. */
typedef struct {
    tc_encrypted_network *all;
    const tc_layer *layer;
    const tc_layer_part *part;
    const packed_part *packed;
    size_t length;
    tc_ring_seed seed;
    size_t starts[USUAL_POLYS], tile_count;
    tc_product_balance *balances; /* for each tile */
    tc_poly *outputs;             /* a and b, for each output and tile */
} request;

static const uint8_t *mask_of(const request *r, size_t tile)
{
    return r->all->tiles.data + tile * tc_product_tile_bytes(&r->packed->packing, &r->part->bank);
}

static size_t wanted_places(const request *r, size_t tile, uint16_t places[TC_RING_DEGREE])
{
    return tc_packing_wanted(&r->packed->packing, &r->part->bank, mask_of(r, tile), places);
}

/* ---- Encrypting ---- */

/* Where a tile's sample comes from, before its channel's phases are added. */
typedef struct {
    const int16_t *image; /* NULL past the end of the batch */
    int64_t y, x;
} sample_source;

/* Also sets the bits of the tile's mask. */
static void find_sources(const request *r, size_t start, const int16_t *activations,
                         sample_source *sources, uint8_t *mask)
{
    const Network__Linear *linear = r->layer->linear;
    size_t tile = r->packed->packing.tile, positions = tile - tc_filter_bank_reach(&r->part->bank);
    for (size_t p = 0; p < tile; p++) {
        tc_layer_place place = tc_layer_locate(r->layer, start + p);
        bool exists = start + p < r->length;
        sources[p] = (sample_source){
            exists ? activations + place.image * tc_linear_input(linear).image : NULL,
            tc_axis_source(linear->rows, place.row, 0),
            tc_axis_source(linear->columns, place.column, 0)};
        if (exists && p < positions && place.is_wanted) {
            mask[p / 8] |= (uint8_t)(1 << p % 8);
        }
    }
}

static void gather_channel(const tc_layer *layer, size_t channel, const sample_source *sources,
                           size_t count, int16_t *samples)
{
    const Network__Axis *rows = layer->linear->rows, *columns = layer->linear->columns;
    tc_strides in = tc_linear_input(layer->linear);
    size_t phases = layer->rows.phases * layer->columns.phases, down = 0, across = 0;
    if (phases > 1) {
        down = channel % phases / layer->columns.phases * rows->dilation % rows->stride;
        across = channel % layer->columns.phases * columns->dilation % columns->stride;
        channel /= phases;
    }
    for (size_t p = 0; p < count; p++) {
        uint64_t y = (uint64_t)sources[p].y + down, x = (uint64_t)sources[p].x + across;
        if (sources[p].image != NULL && y < rows->size && x < columns->size) {
            samples[p] =
                sources[p].image[channel * in.channel + (y * columns->size + x) * in.position];
        }
    }
}

static tc_status encrypt_tile(const request *r, size_t tile, const int16_t *activations)
{
    const tc_packing *packing = &r->packed->packing;
    const tc_filter_bank *bank = &r->part->bank;
    const tc_product_checker *checker = &r->packed->checker;
    uint8_t *to = tc_buf_extend(&r->all->tiles, tc_product_tile_bytes(packing, bank));
    TC_TRY(tc_buf_status(&r->all->tiles));
    sample_source sources[TC_RING_DEGREE];
    memset(to, 0, tc_packing_mask_bytes(packing, bank));
    find_sources(r, r->starts[tile], activations, sources, to);
    to += tc_packing_mask_bytes(packing, bank);

    tc_poly *a = r->outputs, *b = a + 1;
    for (size_t i = 0; i < checker->inputs; i++, to += TC_POLY_BYTES) {
        int16_t samples[TC_RING_DEGREE] = {0};
        size_t first = i * packing->channels;
        for (size_t c = 0; c < TC_MIN(packing->channels, bank->channels - first); c++) {
            gather_channel(r->layer, r->part->first_channel + first + c, sources, packing->tile,
                           samples + c * packing->tile);
        }
        tc_residues_expand(&r->seed, tile * checker->inputs + i, a);
        tc_bfv_encrypt(r->all->key, a, samples, r->part->shift, b);
        tc_product_check_input(checker, i, a, b, &r->balances[tile]);
        tc_residues_store(b->at, TC_RING_DEGREE, to);
    }
    return TC_OK;
}

/* ---- Checking, and then decrypting ---- */

static tc_status check_reply(const request *r, tc_bytes reply)
{
    const tc_product_checker *checker = &r->packed->checker;
    size_t counts[USUAL_POLYS];
    for (size_t tile = 0; tile < r->tile_count; tile++) {
        uint16_t places[TC_RING_DEGREE];
        counts[tile] = wanted_places(r, tile, places);
        tc_product_check_narrow(checker, places, counts[tile], &r->balances[tile]);
    }
    tc_cursor in = tc_cursor_over(reply);
    tc_poly *a = r->outputs;
    for (size_t j = 0; j < checker->outputs; j++) {
        for (size_t tile = 0; tile < r->tile_count; tile++, a += 2) {
            tc_poly *b = a + 1;
            size_t count = counts[tile];
            tc_residues_take(&in, TC_RING_DEGREE, a->at);
            tc_residues_take(&in, count, b->at);
            if (in.failed) {
                return TC_FAIL(TC_ERR_VERIFY,
                               "verification failed: the server's products are malformed");
            }
            memset(b->at + count, 0, -count % 8 * sizeof *b->at);
            tc_product_check_output(checker, j, a, b, count, &r->balances[tile]);
        }
    }
    return tc_cursor_done(&in) && tc_product_check_passes(r->balances, r->tile_count)
               ? TC_OK
               : TC_FAIL(TC_ERR_VERIFY,
                         "verification failed: the server's products are not those of "
                         "the model's weights");
}

static void decrypt_tile(const request *r, size_t tile, int64_t *sums)
{
    const tc_packing *packing = &r->packed->packing;
    const Network__Linear *linear = r->layer->linear;
    tc_strides out = tc_linear_output(linear);
    uint16_t places[TC_RING_DEGREE];
    size_t count = wanted_places(r, tile, places), each = count / packing->outputs;
    size_t first_place = tc_packing_place(packing, &r->part->bank, 0, 0);
    int64_t *targets[TC_RING_DEGREE], results[TC_RING_DEGREE];
    for (size_t n = 0; n < each; n++) {
        tc_layer_place at = tc_layer_locate(r->layer, r->starts[tile] + places[n] - first_place);
        targets[n] = sums + at.image * out.image + r->part->first_output * out.channel +
                     (at.row * linear->columns->output_size + at.column) * out.position;
    }
    for (size_t j = 0; j < r->packed->checker.outputs; j++) {
        const tc_poly *a = &r->outputs[2 * (j * r->tile_count + tile)];
        size_t first = j * packing->outputs;
        tc_bfv_decrypt(r->all->key, a, a[1].at, places, count, r->part->shift, results);
        for (size_t m = 0; m < TC_MIN(packing->outputs, r->part->bank.outputs - first); m++) {
            for (size_t n = 0; n < each; n++) {
                targets[n][(first + m) * out.channel] += results[m * each + n];
            }
        }
    }
}

/* ---- Requests ---- */

static tc_status make_room(request *r)
{
    tc_encrypted_network *all = r->all;
    size_t balance_polys = r->tile_count * (sizeof(tc_product_balance) / sizeof(tc_poly));
    size_t needed = balance_polys + 2 * r->tile_count * r->packed->checker.outputs;
    if (needed > all->poly_count) {
        free(all->polys);
        all->poly_count = 0;
        TC_TRY(tc_polys_new(needed, &all->polys));
        all->poly_count = needed;
    }
    memset(all->polys, 0, balance_polys * sizeof *all->polys);
    r->balances = (tc_product_balance *)all->polys;
    r->outputs = all->polys + balance_polys;
    all->tiles.len = 0;
    return TC_OK;
}

static tc_status run_request(request *r, const int16_t *activations, int64_t *sums)
{
    tc_encrypted_network *all = r->all;
    TC_TRY(make_room(r));
    tc_random(&r->seed, sizeof r->seed);
    tc_status status = TC_OK;
    for (size_t tile = 0; tile < r->tile_count; tile++) {
        TC_THEN(status, encrypt_tile(r, tile, activations));
    }
    tc_product product = {r->part->bank, r->packed->packing, r->seed, tc_buf_view(&all->tiles)};
    tc_bytes reply = {0};
    TC_THEN(status, all->exchange(all->context, &product, &r->part->weights_hash, &reply));
    TC_THEN(status, check_reply(r, reply));
    if (status != TC_OK) {
        tc_wipe(r->balances, r->tile_count * sizeof *r->balances); /* otherwise they are zero */
        return status;
    }
    for (size_t tile = 0; tile < r->tile_count; tile++) {
        decrypt_tile(r, tile, sums);
    }
    return TC_OK;
}

static void drop_checker(tc_encrypted_network *all, packed_part *packed)
{
    all->kept_polys -= TC_PRODUCT_CHECKS * packed->checker.inputs;
    tc_product_checker_free(&packed->checker);
    packed->batch = 0;
}

static tc_status pack_part(tc_encrypted_network *all, const tc_layer *layer,
                           const tc_layer_part *part, size_t batch, packed_part *packed)
{
    if (packed->batch == batch) {
        return TC_OK;
    }
    drop_checker(all, packed);
    packed->packing = tc_layer_choose_packing(layer, part, batch, true).packing;
    tc_status status = tc_product_checker_init(&part->bank, &packed->packing, &packed->checker);
    all->kept_polys += TC_PRODUCT_CHECKS * packed->checker.inputs;
    packed->batch = status == TC_OK ? batch : 0;
    return status;
}

static tc_status run_part(request *r, const int16_t *activations, int64_t *sums)
{
    const tc_packing *packing = &r->packed->packing;
    const tc_filter_bank *bank = &r->part->bank;
    size_t usual = USUAL_POLYS / TC_MAX(r->packed->checker.inputs, r->packed->checker.outputs);
    size_t most = TC_MIN(TC_MAX(usual, (size_t)1), tc_product_max_tiles(packing, bank));
    for (size_t at = 0; at < r->length;) {
        for (r->tile_count = 0; r->tile_count < most && at < r->length; r->tile_count++) {
            r->starts[r->tile_count] = at;
            at = tc_layer_next_wanted(r->layer, at + packing->tile - tc_filter_bank_reach(bank));
        }
        TC_TRY(run_request(r, activations, sums));
    }
    return TC_OK;
}

static tc_status multiply(tc_multiplier *multiplier, const tc_network *network, size_t step,
                          size_t batch, const int16_t *activations, int64_t *sums)
{
    (void)network;
    tc_encrypted_network *all = (tc_encrypted_network *)multiplier;
    const tc_layer *layer = &all->steps[step].layer;
    for (size_t i = 0; i < layer->parts.count; i++) {
        packed_part *packed = &all->steps[step].parts[i];
        request r = {all, layer, &layer->parts.items[i], packed,
                     .length = tc_layer_length(layer, batch)};
        TC_TRY(pack_part(all, layer, r.part, batch, packed));
        tc_status status = run_part(&r, activations, sums);
        /* A server that has failed a check has learnt a little about its secrets. */
        if (status == TC_ERR_VERIFY || all->kept_polys > MAX_KEPT_POLYS) {
            drop_checker(all, packed);
        }
        TC_TRY(status);
    }
    return TC_OK;
}

/* ---- The whole ---- */

tc_status tc_encrypted_network_evaluate(tc_encrypted_network *encrypted, size_t batch,
                                        const double *inputs, double *outputs)
{
    TC_TRY(tc_bfv_key_new(&encrypted->key));
    tc_status status =
        tc_network_evaluate(encrypted->network, &encrypted->multiplier, batch, inputs, outputs);
    tc_bfv_key_free(encrypted->key);
    encrypted->key = NULL;
    return status;
}

uint64_t tc_encrypted_network_bytes(const tc_encrypted_network *encrypted, size_t batch,
                                    bool overlaps)
{
    uint64_t bytes = 0;
    for (size_t step = 0; step < encrypted->network->stored->n_steps; step++) {
        const tc_layer *layer = &encrypted->steps[step].layer;
        TC_EACH (part, &layer->parts) {
            if (__builtin_add_overflow(
                    bytes, tc_layer_choose_packing(layer, part, batch, overlaps).bytes, &bytes) ||
                bytes > batch * TC_INFERENCE_MAX_TRAFFIC_BYTES) {
                return UINT64_MAX;
            }
        }
    }
    return bytes;
}

static tc_status make_layers(tc_encrypted_network *all)
{
    const Network__Network *stored = all->network->stored;
    tc_layer_room room = {TC_LAYER_MAX_WEIGHTS, TC_LAYER_MAX_PARTS};
    TC_TRY(TC_ARENA_NEW(&all->arena, all->steps, stored->n_steps + 1));
    for (size_t i = 0; i < stored->n_steps; i++) {
        encrypted_step *step = &all->steps[i];
        if (stored->steps[i]->kind_case == NETWORK__STEP__KIND_LINEAR) {
            TC_TRY(tc_layer_make(stored->steps[i]->linear, &room, &all->arena, &step->layer));
            TC_TRY(TC_ARENA_NEW(&all->arena, step->parts, step->layer.parts.count));
        }
    }
    return tc_encrypted_network_bytes(all, 1, true) != UINT64_MAX
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT, "one input of a model takes at most 4 GiB of ciphertext");
}

tc_status tc_encrypted_network_new(const tc_network *network, tc_product_exchange *exchange,
                                   void *context, tc_encrypted_network **encrypted)
{
    TC_TRY(TC_NEW(*encrypted, 1));
    **encrypted = (tc_encrypted_network){{multiply}, network, exchange, .context = context};
    tc_status status = make_layers(*encrypted);
    if (status != TC_OK) {
        tc_encrypted_network_free(*encrypted);
        *encrypted = NULL;
    }
    return status;
}

void tc_encrypted_network_free(tc_encrypted_network *encrypted)
{
    if (encrypted == NULL) {
        return;
    }
    for (size_t i = 0; encrypted->steps != NULL && i < encrypted->network->stored->n_steps; i++) {
        encrypted_step *step = &encrypted->steps[i];
        for (size_t part = 0; step->parts != NULL && part < step->layer.parts.count; part++) {
            tc_product_checker_free(&step->parts[part].checker);
        }
        TC_VEC_FREE(&step->layer.parts);
    }
    tc_arena_free(&encrypted->arena);
    tc_buf_free(&encrypted->tiles);
    free(encrypted->polys);
    free(encrypted);
}
