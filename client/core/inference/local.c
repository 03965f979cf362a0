/* local: a linear step's products by their definition, with no encryption and no packing. */
#include "base/cancel.h"
#include "base/vec.h"
#include "client/core/inference/evaluate.h"

static int64_t dot(const int8_t *weights, const int16_t *patch, size_t count)
{
    /* So many products fit in 32 bits, where they are quicker to add. */
    const size_t most = 1 << 15;
    int64_t sum = 0;
    for (size_t first = 0; first < count; first += most) {
        int32_t some = 0;
        for (size_t i = first, end = TC_MIN(count, first + most); i < end; i++) {
            some += weights[i] * patch[i];
        }
        sum += some;
    }
    return sum;
}

/* The numbers that one position's taps read, in the order of an output's weights. */
static void gather(const Network__Linear *linear, const int16_t *image, size_t row, size_t column,
                   int16_t *patch)
{
    const Network__Axis *rows = linear->rows, *columns = linear->columns;
    tc_strides in = tc_linear_input(linear);
    size_t taps = (size_t)rows->kernel * columns->kernel;
    for (size_t down = 0; down < rows->kernel; down++) {
        uint64_t y = (uint64_t)tc_axis_source(rows, row, down);
        for (size_t across = 0; across < columns->kernel; across++, patch++) {
            uint64_t x = (uint64_t)tc_axis_source(columns, column, across);
            bool is_inside = y < rows->size && x < columns->size;
            const int16_t *from = image + (is_inside ? (y * columns->size + x) * in.position : 0);
            for (size_t channel = 0; channel < linear->channels; channel++) {
                patch[channel * taps] = (int16_t)(is_inside ? from[channel * in.channel] : 0);
            }
        }
    }
}

static tc_status multiply(tc_multiplier *multiplier, const tc_network *network, size_t step,
                          size_t batch, const int16_t *activations, int64_t *sums)
{
    (void)multiplier;
    const Network__Linear *linear = network->stored->steps[step]->linear;
    const int8_t *weights = (const int8_t *)linear->weights.data;
    tc_strides in = tc_linear_input(linear), out = tc_linear_output(linear);
    size_t count = linear->weights.len / linear->outputs, width = linear->columns->output_size;
    int16_t *patch;
    TC_TRY(tc_cancel_check());
    TC_TRY(TC_NEW(patch, count));
    for (size_t image = 0; image < batch * linear->images; image++) {
        for (size_t position = 0; position < linear->rows->output_size * width; position++) {
            gather(linear, activations + image * in.image, position / width, position % width,
                   patch);
            int64_t *to = sums + image * out.image + position * out.position;
            for (size_t output = 0; output < linear->outputs; output++) {
                to[output * out.channel] += dot(weights + output * count, patch, count);
            }
        }
    }
    free(patch);
    return TC_OK;
}

tc_multiplier *tc_local_multiplier(void)
{
    static tc_multiplier local = {multiply};
    return &local;
}
