#include "client/core/inference/layer.h"

#include "base/field.h"
#include "client/core/inference/evaluate.h"

enum {
    MAX_PART_OUTPUTS = 512,
    /* (14 * 3.24)^2: noise passes 14 of its standard deviations with a chance below 2^-140. */
    NOISE_MARGIN_SQUARED = 2058
};

static size_t divide_up(size_t a, size_t b)
{
    return (a + b - 1) / b;
}

/* ---- Phases and planes ---- */

static size_t offset_of(const Network__Axis *axis, size_t tap)
{
    return tap * axis->dilation / axis->stride;
}

static tc_layer_axis lower_axis(const Network__Axis *axis)
{
    size_t phases = 1;
    while (phases < axis->kernel && phases * axis->dilation % axis->stride != 0) {
        phases++;
    }
    return (tc_layer_axis){phases, offset_of(axis, axis->kernel - 1)};
}

/* How many samples at the end of an axis are padding, in every phase, as are as many at its start.
 * The next row's start can then stand for them. */
static size_t shared_padding(const Network__Axis *axis, size_t reach)
{
    size_t samples = axis->output_size + reach,
           filled = divide_up((size_t)axis->pad_before + axis->size, axis->stride);
    return TC_MIN(TC_MIN((size_t)axis->pad_before / axis->stride, reach),
                  samples - TC_MIN(filled, samples));
}

/* A strip is narrow enough for a tile's overlap to be at most half of it, if it can be. */
static tc_status lay_out_planes(tc_layer *layer)
{
    size_t down = layer->rows.reach, across = layer->columns.reach,
           width = layer->linear->columns->output_size, half = TC_RING_DEGREE / 2;
    if (tc_size_product(down + 1, across + 1) > TC_RING_DEGREE) {
        return TC_FAIL(TC_ERR_LIMIT,
                       "a Conv's kernel, with its dilation, spans at most %zu strides",
                       TC_RING_DEGREE);
    }
    size_t pitch = down > 0 && across < half ? (half - across) / down : 0;
    size_t widest = down == 0 ? width : pitch > across ? pitch - across : 1;
    layer->strip_width = divide_up(width, divide_up(width, widest));
    layer->strips = divide_up(width, layer->strip_width);
    size_t rows = shared_padding(layer->linear->rows, down),
           columns = layer->strips > 1 ? 0 : shared_padding(layer->linear->columns, across);
    columns = TC_MIN(columns, width - 1); /* so that the taps still rise */
    layer->pitch = layer->strip_width + across - columns;
    layer->plane = (layer->linear->rows->output_size + down - rows) * layer->pitch;
    layer->tail = rows * layer->pitch + columns;
    return TC_OK;
}

/* Gives the number of each tap's offset among the distinct ones, and those. Returns their count. */
static size_t number_offsets(const Network__Axis *axis, uint32_t *numbers, uint32_t *offsets)
{
    size_t count = 0;
    for (size_t tap = 0; tap < axis->kernel; tap++) {
        if (count == 0 || offsets[count - 1] != offset_of(axis, tap)) {
            offsets[count++] = (uint32_t)offset_of(axis, tap);
        }
        numbers[tap] = (uint32_t)count - 1;
    }
    return count;
}

static void spread_weights(const tc_layer *layer, const uint32_t *downs, const uint32_t *acrosses,
                           size_t across_count, size_t tap_count, int8_t *weights)
{
    const Network__Linear *linear = layer->linear;
    const int8_t *from = (const int8_t *)linear->weights.data;
    for (size_t kernel = 0; kernel < (size_t)linear->outputs * linear->channels; kernel++) {
        for (size_t y = 0; y < linear->rows->kernel; y++) {
            size_t phases =
                (kernel * layer->rows.phases + y % layer->rows.phases) * layer->columns.phases;
            for (size_t x = 0; x < linear->columns->kernel; x++) {
                weights[(phases + x % layer->columns.phases) * tap_count + downs[y] * across_count +
                        acrosses[x]] = *from++;
            }
        }
    }
}

/* The whole step as one bank. Its weights go to `scratch`. */
static tc_status make_bank(const tc_layer *layer, tc_layer_room *room, tc_arena *arena,
                           tc_arena *scratch, tc_filter_bank *bank)
{
    const Network__Linear *linear = layer->linear;
    uint32_t *downs, *acrosses, *taps, row_offsets[TC_RING_DEGREE], column_offsets[TC_RING_DEGREE];
    TC_TRY(TC_ARENA_NEW(scratch, downs, linear->rows->kernel));
    TC_TRY(TC_ARENA_NEW(scratch, acrosses, linear->columns->kernel));
    size_t down_count = number_offsets(linear->rows, downs, row_offsets),
           across_count = number_offsets(linear->columns, acrosses, column_offsets);
    TC_TRY(TC_ARENA_NEW(arena, taps, down_count * across_count));
    for (size_t y = 0; y < down_count; y++) {
        for (size_t x = 0; x < across_count; x++) {
            taps[y * across_count + x] =
                (uint32_t)(row_offsets[y] * layer->pitch + column_offsets[x]);
        }
    }
    *bank = (tc_filter_bank){linear->outputs,
                             linear->channels * layer->rows.phases * layer->columns.phases,
                             down_count * across_count, .taps = taps};
    if (tc_filter_bank_size(bank) > room->weights) {
        return TC_FAIL(TC_ERR_LIMIT, "with its strides spread out, a model has at most %d weights",
                       TC_LAYER_MAX_WEIGHTS);
    }
    room->weights -= tc_filter_bank_size(bank);
    int8_t *weights;
    TC_TRY(TC_ARENA_NEW(scratch, weights, tc_filter_bank_size(bank)));
    spread_weights(layer, downs, acrosses, across_count, bank->tap_count, weights);
    bank->weights = weights;
    return TC_OK;
}

/* ---- Parts ---- */

/* Whether the noise from weights with this sum of squares stays below half a unit. */
static bool bounds_noise(uint64_t squares, unsigned shift)
{
    return (tc_u128)squares * NOISE_MARGIN_SQUARED < (tc_u128)1 << 2 * (shift - 1);
}

/* Sets the shift, and the sums of squares. False if even one output by itself has too much noise.
 */
static bool measure_part(const tc_filter_bank *whole, tc_layer_part *part, uint64_t *squares)
{
    size_t count = part->bank.channels * whole->tap_count;
    uint64_t largest_sum = 1, largest_squares = 0;
    squares[0] = 0;
    for (size_t m = 0; m < part->bank.outputs; m++) {
        const int8_t *row =
            whole->weights +
            ((part->first_output + m) * whole->channels + part->first_channel) * whole->tap_count;
        uint64_t sum = 0, own = 0;
        for (size_t i = 0; i < count; i++) {
            sum += (uint64_t)abs(row[i]);
            own += (uint64_t)(row[i] * row[i]);
        }
        squares[m + 1] = squares[m] + own;
        largest_sum = TC_MAX(largest_sum, sum);
        largest_squares = TC_MAX(largest_squares, own);
    }
    uint64_t units = (TC_RING_MODULUS / 2) / (TC_MAX_ACTIVATION * largest_sum + 1);
    part->shift = 63 - (unsigned)__builtin_clzll(units);
    return bounds_noise(largest_squares, part->shift);
}

/* Leaves no parts if some have too much noise. */
static tc_status cut(const tc_filter_bank *whole, size_t channels, size_t most_parts,
                     tc_layer *layer)
{
    uint64_t squares[MAX_PART_OUTPUTS + 1];
    for (size_t m = 0; m < whole->outputs; m += MAX_PART_OUTPUTS) {
        for (size_t c = 0; c < whole->channels; c += channels) {
            tc_layer_part part = {*whole, .first_output = m, .first_channel = c};
            part.bank.outputs = TC_MIN(whole->outputs - m, (size_t)MAX_PART_OUTPUTS);
            part.bank.channels = TC_MIN(whole->channels - c, channels);
            if (!measure_part(whole, &part, squares)) {
                layer->parts.count = 0;
                return TC_OK;
            }
            if (layer->parts.count == most_parts) {
                return TC_FAIL(TC_ERR_LIMIT, "a model's layers are cut into at most %d parts",
                               TC_LAYER_MAX_PARTS);
            }
            TC_TRY(TC_PUSH(&layer->parts, part));
        }
    }
    return TC_OK;
}

static tc_status fill_part(const tc_filter_bank *whole, tc_arena *arena, tc_layer_part *part)
{
    size_t count = part->bank.channels * whole->tap_count;
    int8_t *weights;
    uint64_t *squares;
    TC_TRY(TC_ARENA_NEW(arena, weights, part->bank.outputs * count));
    TC_TRY(TC_ARENA_NEW(arena, squares, part->bank.outputs + 1));
    for (size_t m = 0; m < part->bank.outputs; m++) {
        memcpy(weights + m * count,
               whole->weights + ((part->first_output + m) * whole->channels + part->first_channel) *
                                    whole->tap_count,
               count);
    }
    measure_part(whole, part, squares);
    part->bank.weights = weights;
    part->squares = squares;
    part->weights_hash =
        TC_HASH(TC_LABEL_WEIGHTS, tc_bytes_at(weights, part->bank.outputs * count));
    return TC_OK;
}

/* A part starts with as many channels as a request can have with the shortest tile. One channel
 * alone never has too much noise. */
static tc_status make_parts(const tc_filter_bank *whole, tc_layer_room *room, tc_arena *arena,
                            tc_layer *layer)
{
    TC_ASSERT(whole->outputs > 0 && whole->tap_count > 0);
    size_t outputs = TC_MIN(whole->outputs, (size_t)MAX_PART_OUTPUTS);
    size_t inputs = TC_MIN(TC_PRODUCT_MAX_PRODUCTS / outputs, (size_t)TC_PRODUCT_MAX_POLYS);
    size_t most = TC_MIN(inputs * (TC_RING_DEGREE / (tc_filter_bank_reach(whole) + 1)),
                         TC_PRODUCT_MAX_WEIGHTS / (outputs * whole->tap_count));
    for (size_t cuts = divide_up(whole->channels, most); layer->parts.count == 0; cuts *= 2) {
        TC_TRY(cut(whole, divide_up(whole->channels, cuts), room->parts, layer));
    }
    room->parts -= layer->parts.count;
    TC_EACH (part, &layer->parts) {
        TC_TRY(fill_part(whole, arena, part));
    }
    return TC_OK;
}

tc_status tc_layer_make(const Network__Linear *linear, tc_layer_room *room, tc_arena *arena,
                        tc_layer *layer)
{
    *layer = (tc_layer){linear, lower_axis(linear->rows), .columns = lower_axis(linear->columns)};
    tc_arena scratch = {0};
    tc_filter_bank whole;
    tc_status status = lay_out_planes(layer);
    TC_THEN(status, make_bank(layer, room, arena, &scratch, &whole));
    TC_THEN(status, make_parts(&whole, room, arena, layer));
    tc_arena_free(&scratch);
    return status;
}

/* ---- Tiles ---- */

tc_layer_place tc_layer_locate(const tc_layer *layer, size_t position)
{
    size_t plane = position / layer->plane, within = position % layer->plane,
           column = within % layer->pitch;
    tc_layer_place place = {plane / layer->strips, within / layer->pitch,
                            .column = plane % layer->strips * layer->strip_width + column};
    place.is_wanted = place.row < layer->linear->rows->output_size && column < layer->strip_width &&
                      place.column < layer->linear->columns->output_size;
    return place;
}

size_t tc_layer_next_wanted(const tc_layer *layer, size_t position)
{
    tc_layer_place place = tc_layer_locate(layer, position);
    size_t skipped = place.row + 1 < layer->linear->rows->output_size ? layer->pitch : layer->plane;
    return place.is_wanted ? position : (position / skipped + 1) * skipped;
}

/* UINT64_MAX if there are more than `most`. */
static uint64_t count_tiles(const tc_layer *layer, size_t length, size_t positions, uint64_t most)
{
    uint64_t tiles = 0;
    for (size_t at = 0; at < length && tiles <= most; tiles++) {
        at = tc_layer_next_wanted(layer, at + positions);
    }
    return tiles <= most ? tiles : UINT64_MAX;
}

static bool allows_outputs(const tc_layer_part *part, size_t outputs)
{
    bool allows = true;
    for (size_t first = 0; first < part->bank.outputs; first += outputs) {
        size_t end = TC_MIN(first + outputs, part->bank.outputs);
        allows &= bounds_noise(part->squares[end] - part->squares[first], part->shift);
    }
    return allows;
}

tc_layer_plan tc_layer_choose_packing(const tc_layer *layer, const tc_layer_part *part,
                                      size_t batch, bool overlaps)
{
    const tc_filter_bank *bank = &part->bank;
    size_t length = tc_layer_length(layer, batch), reach = tc_filter_bank_reach(bank);
    size_t wanted = batch * layer->linear->images * layer->linear->rows->output_size *
                    layer->linear->columns->output_size;
    size_t slots = TC_RING_DEGREE / (overlaps ? reach + 1 : layer->plane + layer->tail);
    uint64_t tiles_by_size[TC_RING_DEGREE + 1] = {0};
    tc_layer_plan best = {.bytes = UINT64_MAX};
    for (size_t mw = 1; mw <= TC_MIN(bank->outputs, slots); mw++) {
        bool is_allowed = allows_outputs(part, mw);
        for (size_t cw = 1; is_allowed && cw <= TC_MIN(bank->channels, slots / mw); cw++) {
            tc_packing packing = {TC_MIN(TC_RING_DEGREE / (cw * mw), length + layer->tail), cw, mw};
            uint64_t *tiles = &tiles_by_size[packing.tile];
            if (tc_product_max_tiles(&packing, bank) == 0) {
                continue;
            }
            if (*tiles == 0) {
                *tiles = overlaps ? count_tiles(layer, length, packing.tile - reach,
                                                best.bytes / (2 * TC_POLY_BYTES))
                                  : divide_up(length / layer->plane,
                                              (packing.tile - layer->tail) / layer->plane);
            }
            size_t outputs = tc_packing_outputs(&packing, bank);
            uint64_t bytes =
                *tiles == UINT64_MAX
                    ? UINT64_MAX
                    : *tiles * (tc_product_tile_bytes(&packing, bank) + outputs * TC_POLY_BYTES) +
                          tc_residues_bytes(outputs * mw * wanted);
            best = bytes < best.bytes ? (tc_layer_plan){packing, bytes} : best;
        }
    }
    return best;
}
