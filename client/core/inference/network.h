/* network: a model in the form in which it is stored (proto/network.proto), checked so that its
 * steps can be run without a further look. Whoever shares a model may have made it by hand. */
#ifndef TC_CLIENT_CORE_INFERENCE_NETWORK_H
#define TC_CLIENT_CORE_INFERENCE_NETWORK_H

#include "proto/network.pb-c.h"
#include "proto/packing.h"

enum {
    TC_NETWORK_FORMAT = 1,
    TC_NETWORK_MAX_BYTES = 64 << 20,
    TC_NETWORK_MAX_STEPS = 4096,
    TC_NETWORK_MAX_RANK = 8,
    TC_NETWORK_MAX_VALUE = 1 << 22, /* numbers in one value */
    TC_NETWORK_MAX_LIVE = 1 << 24,  /* in all those that are needed at one time */
    TC_NETWORK_MAX_BATCH = 64
};

/* For one input: products in linear steps, and numbers that the other steps read. */
#define TC_NETWORK_MAX_PRODUCTS (UINT64_C(1) << 35)
#define TC_NETWORK_MAX_READS (UINT64_C(1) << 29)

/* Zeroed, it is none. */
typedef struct {
    tc_arena arena;
    const Network__Network *stored;
    size_t *sizes;     /* of each value */
    size_t *last_uses; /* the last step that reads each; the step count for the output */
    size_t batch;      /* how many inputs to run at a time */
} tc_network;

/* TC_ERR_INVALID, TC_ERR_LIMIT or TC_ERR_FORMAT. Call tc_network_free whatever this returns. */
TC_MUST_CHECK tc_status tc_network_load(tc_bytes packed, tc_network *network);
void tc_network_free(tc_network *network);

static inline size_t tc_network_input_size(const tc_network *network)
{
    return network->sizes[0];
}

static inline size_t tc_network_output_size(const tc_network *network)
{
    return network->sizes[network->stored->output];
}

/* Whether a linear step takes the input as it is given. */
static inline bool tc_network_rounds_input(const tc_network *network)
{
    bool rounds = false;
    for (size_t i = 0; i < network->stored->n_steps; i++) {
        const Network__Step *step = network->stored->steps[i];
        rounds |= step->kind_case == NETWORK__STEP__KIND_LINEAR && step->operands[0] == 0;
    }
    return rounds;
}

/* a * b, or UINT64_MAX if that overflows. */
static inline uint64_t tc_size_product(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* How far apart the numbers of a linear step's input, or output, lie. A position is
 * row * columns + column. */
typedef struct {
    size_t image, channel, position;
} tc_strides;

static inline tc_strides tc_strides_of(size_t channels, size_t positions, bool channels_last)
{
    return (tc_strides){channels * positions, channels_last ? 1 : positions,
                        channels_last ? channels : 1};
}

static inline tc_strides tc_linear_input(const Network__Linear *linear)
{
    return tc_strides_of(linear->channels, (size_t)linear->rows->size * linear->columns->size,
                         linear->input_channels_last);
}

static inline tc_strides tc_linear_output(const Network__Linear *linear)
{
    return tc_strides_of(linear->outputs,
                         (size_t)linear->rows->output_size * linear->columns->output_size,
                         linear->output_channels_last);
}

/* Where a tap reads. It is padding unless that is in [0, size). */
static inline int64_t tc_axis_source(const Network__Axis *axis, size_t output, size_t tap)
{
    return (int64_t)(output * axis->stride + tap * axis->dilation) - axis->pad_before;
}

#endif
