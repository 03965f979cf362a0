#include "client/core/inference/network.h"

#define PRODUCT3(a, b, c) tc_size_product(tc_size_product(a, b), c)

/* What a step makes and costs. A size of 0 says that it is malformed. */
typedef struct {
    uint64_t size, products, reads;
} measure;

static const measure malformed;

static bool is_sound(const Network__Axis *axis)
{
    if (axis == NULL) {
        return false;
    }
    const uint32_t positive[] = {axis->size, axis->output_size, axis->kernel, axis->stride,
                                 axis->dilation};
    bool sound = TC_MAX(axis->pad_before, axis->pad_after) <= TC_NETWORK_MAX_VALUE;
    for (size_t i = 0; i < TC_COUNT(positive); i++) {
        sound &= positive[i] >= 1 && positive[i] <= TC_NETWORK_MAX_VALUE;
    }
    return sound;
}

static measure measure_linear(const Network__Linear *linear, uint64_t input_size)
{
    const Network__Axis *rows = linear->rows, *columns = linear->columns;
    if (!is_sound(rows) || !is_sound(columns)) {
        return malformed;
    }
    uint64_t inputs_each = PRODUCT3(linear->channels, rows->kernel, columns->kernel);
    uint64_t size = PRODUCT3((uint64_t)linear->images * linear->outputs, rows->output_size,
                             columns->output_size);
    if (PRODUCT3((uint64_t)linear->images * linear->channels, rows->size, columns->size) !=
            input_size ||
        linear->weights.len != tc_size_product(linear->outputs, inputs_each) ||
        linear->n_scales != linear->outputs) {
        return malformed;
    }
    return (measure){size, tc_size_product(size, inputs_each), input_size + size};
}

static measure measure_pool(const Network__Pool *pool, uint64_t input_size)
{
    if (!is_sound(pool->rows) || !is_sound(pool->columns) ||
        PRODUCT3(pool->planes, pool->rows->size, pool->columns->size) != input_size) {
        return malformed;
    }
    uint64_t size = PRODUCT3(pool->planes, pool->rows->output_size, pool->columns->output_size);
    return (measure){size, .reads = PRODUCT3(size, pool->rows->kernel, pool->columns->kernel)};
}

static measure measure_broadcast(const Network__Broadcast *both, uint64_t left, uint64_t right)
{
    uint64_t size = 1, left_size = 1, right_size = 1;
    if (both->n_left_shape != both->n_right_shape || both->n_left_shape > TC_NETWORK_MAX_RANK) {
        return malformed;
    }
    for (size_t i = 0; i < both->n_left_shape; i++) {
        uint32_t a = both->left_shape[i], b = both->right_shape[i];
        size = a == b || a == 1 || b == 1 ? tc_size_product(size, TC_MAX(a, b)) : 0;
        left_size = tc_size_product(left_size, a);
        right_size = tc_size_product(right_size, b);
    }
    return left_size == left && right_size == right ? (measure){size, .reads = size} : malformed;
}

static measure measure_concat(const Network__Step *step, const size_t *sizes)
{
    uint64_t size = 0, slices = step->concat->slices;
    for (size_t i = 0; i < step->n_operands; i++) {
        if (slices == 0 || sizes[step->operands[i]] % slices != 0) {
            return malformed;
        }
        size += sizes[step->operands[i]];
    }
    return (measure){size, .reads = size};
}

static measure measure_step(const Network__Step *step, const size_t *sizes)
{
    size_t count = step->n_operands;
    uint64_t first = count > 0 ? sizes[step->operands[0]] : 0;
    const measure same = {first, .reads = first};
    switch (step->kind_case) {
    case NETWORK__STEP__KIND_CONSTANT:
        return count == 0 ? (measure){step->constant->n_values, .reads = step->constant->n_values}
                          : malformed;
    case NETWORK__STEP__KIND_LINEAR:
        return count == 1 ? measure_linear(step->linear, first) : malformed;
    case NETWORK__STEP__KIND_POOL:
        return count == 1 ? measure_pool(step->pool, first) : malformed;
    case NETWORK__STEP__KIND_ADD:
    case NETWORK__STEP__KIND_MULTIPLY:
        return count == 2 ? measure_broadcast(step->add, first, sizes[step->operands[1]])
                          : malformed;
    case NETWORK__STEP__KIND_RELU:
        return count == 1 ? same : malformed;
    case NETWORK__STEP__KIND_CONCAT:
        return measure_concat(step, sizes);
    case NETWORK__STEP__KIND_SOFTMAX: {
        uint64_t span = (uint64_t)step->softmax->count * step->softmax->stride;
        return count == 1 && span > 0 && first % span == 0 ? same : malformed;
    }
    default:
        return malformed;
    }
}

static tc_status keep_size(tc_network *network, size_t value, uint64_t size)
{
    if (size == 0) {
        return TC_FAIL(TC_ERR_INVALID, "value %zu of the model is malformed", value);
    }
    if (size > TC_NETWORK_MAX_VALUE) {
        return TC_FAIL(TC_ERR_LIMIT,
                       "a model's tensors have at most %d numbers, apart from weights",
                       TC_NETWORK_MAX_VALUE);
    }
    network->sizes[value] = size;
    return TC_OK;
}

static tc_status measure_steps(tc_network *network)
{
    const Network__Network *stored = network->stored;
    uint64_t size = stored->n_input_shape <= TC_NETWORK_MAX_RANK, products = 0, reads = 0;
    for (size_t i = 0; i < stored->n_input_shape; i++) {
        size = tc_size_product(size, stored->input_shape[i]);
    }
    TC_TRY(keep_size(network, 0, size));
    for (size_t number = 0; number < stored->n_steps; number++) {
        const Network__Step *step = stored->steps[number];
        for (size_t i = 0; i < step->n_operands; i++) {
            if (step->operands[i] > number) {
                return keep_size(network, number + 1, 0);
            }
            network->last_uses[step->operands[i]] = number;
        }
        measure cost = measure_step(step, network->sizes);
        TC_TRY(keep_size(network, number + 1, cost.size));
        network->last_uses[number + 1] = number;
        if (cost.products > TC_NETWORK_MAX_PRODUCTS - products ||
            cost.reads > TC_NETWORK_MAX_READS - reads) {
            return TC_FAIL(TC_ERR_LIMIT,
                           "a model takes at most 2^35 products in its linear layers, "
                           "and reads at most 2^29 numbers in the others");
        }
        products += cost.products;
        reads += cost.reads;
    }
    network->last_uses[stored->output] = stored->n_steps;
    return TC_OK;
}

/* A batch holds about as many numbers at a time as one value may have. */
static tc_status choose_batch(tc_network *network)
{
    size_t steps = network->stored->n_steps, *freed, live = network->sizes[0], most = live;
    TC_TRY(TC_ARENA_NEW(&network->arena, freed, steps + 1));
    for (size_t value = 0; value <= steps; value++) {
        freed[network->last_uses[value]] += network->sizes[value];
    }
    for (size_t step = 0; step < steps; step++) {
        live += network->sizes[step + 1];
        most = TC_MAX(most, live);
        live -= freed[step];
    }
    if (most == 0 || most > TC_NETWORK_MAX_LIVE) {
        return TC_FAIL(TC_ERR_LIMIT,
                       "a model needs at most %d numbers at a time, apart from weights",
                       TC_NETWORK_MAX_LIVE);
    }
    network->batch =
        TC_MIN(TC_MAX(TC_NETWORK_MAX_VALUE / most, (size_t)1), (size_t)TC_NETWORK_MAX_BATCH);
    return TC_OK;
}

tc_status tc_network_load(tc_bytes packed, tc_network *network)
{
    *network = (tc_network){.arena.limit_bytes = 2 * (size_t)TC_NETWORK_MAX_BYTES};
    void *message;
    TC_TRY(tc_message_unpack(&network__network__descriptor, packed, &network->arena, &message));
    const Network__Network *stored = network->stored = message;
    if (stored->format > TC_NETWORK_FORMAT) {
        return TC_FAIL(TC_ERR_FORMAT, "the model needs a newer release than this one, " TC_VERSION);
    }
    if (stored->n_steps > TC_NETWORK_MAX_STEPS) {
        return TC_FAIL(TC_ERR_LIMIT, "a model has at most %d steps", TC_NETWORK_MAX_STEPS);
    }
    if (stored->format == 0 || stored->output > stored->n_steps) {
        return TC_FAIL(TC_ERR_INVALID, "the model is malformed");
    }
    network->arena.limit_bytes = 0;
    TC_TRY(TC_ARENA_NEW(&network->arena, network->sizes, stored->n_steps + 1));
    TC_TRY(TC_ARENA_NEW(&network->arena, network->last_uses, stored->n_steps + 1));
    TC_TRY(measure_steps(network));
    return choose_batch(network);
}

void tc_network_free(tc_network *network)
{
    tc_arena_free(&network->arena);
    *network = (tc_network){0};
}
