#include "client/core/inference/evaluate.h"

#include "base/vec.h"

#include <math.h>

typedef struct {
    const tc_network *network;
    tc_multiplier *multiplier;
    size_t batch;
    double **values; /* each for the whole batch; NULL unless it is needed */
} evaluation;

/* ---- Linear steps ---- */

/* Returns what 1 stands for. If a number is not finite that is NaN, and all become 0. */
static double quantize(const double *numbers, size_t count, int16_t *activations)
{
    const double rounder = 0x1.8p52; /* adding it leaves no bits for a fraction */
    double largest = 0;
    bool is_finite = true;
    for (size_t i = 0; i < count; i++) {
        largest = TC_MAX(largest, fabs(numbers[i]));
        is_finite &= fabs(numbers[i]) < INFINITY;
    }
    for (size_t i = 0; is_finite && largest > 0 && i < count; i++) {
        activations[i] = (int16_t)(numbers[i] / largest * TC_MAX_ACTIVATION + rounder - rounder);
    }
    return is_finite ? largest / TC_MAX_ACTIVATION : NAN;
}

static void rescale(const Network__Linear *linear, const int64_t *sums, double unit, double *to)
{
    tc_strides out = tc_linear_output(linear);
    size_t positions = out.image / linear->outputs;
    for (size_t image = 0; image < linear->images; image++) {
        for (size_t output = 0; output < linear->outputs; output++) {
            double factor = linear->scales[output] * unit;
            for (size_t i = 0, at = image * out.image + output * out.channel; i < positions;
                 i++, at += out.position) {
                to[at] = (double)sums[at] * factor;
            }
        }
    }
}

static tc_status run_linear(const evaluation *e, size_t number, double *to)
{
    const Network__Step *step = e->network->stored->steps[number];
    size_t in = e->network->sizes[step->operands[0]], out = e->network->sizes[number + 1];
    double units[TC_NETWORK_MAX_BATCH];
    int16_t *activations = NULL;
    int64_t *sums = NULL;
    tc_status status = TC_NEW(activations, e->batch * in);
    TC_THEN(status, TC_NEW(sums, e->batch * out));
    for (size_t i = 0; i < e->batch && status == TC_OK; i++) {
        units[i] = quantize(e->values[step->operands[0]] + i * in, in, activations + i * in);
    }
    TC_THEN(status, e->multiplier->multiply(e->multiplier, e->network, number, e->batch,
                                            activations, sums));
    for (size_t i = 0; i < e->batch && status == TC_OK; i++) {
        rescale(step->linear, sums + i * out, units[i], to + i * out);
    }
    free(activations);
    free(sums);
    return status;
}

/* ---- The other steps, for one input ---- */

/* NaN if either is. */
static inline double greater(double a, double b)
{
    return isnan(b) ? b : b > a ? b : a;
}

static double pool_window(const Network__Pool *pool, const double *plane, size_t row, size_t column)
{
    const Network__Axis *rows = pool->rows, *columns = pool->columns;
    double most = -INFINITY, sum = 0;
    size_t count = 0;
    for (size_t down = 0; down < rows->kernel; down++) {
        int64_t y = tc_axis_source(rows, row, down);
        for (size_t across = 0; across < columns->kernel; across++) {
            int64_t x = tc_axis_source(columns, column, across);
            if (y >= 0 && y < rows->size && x >= 0 && x < columns->size) {
                most = greater(most, plane[y * columns->size + x]);
                sum += plane[y * columns->size + x];
                count++;
            } else if (pool->counts_padding) {
                count += y < rows->size + rows->pad_after && x < columns->size + columns->pad_after;
            }
        }
    }
    return pool->averages ? sum / (double)count : most;
}

static void run_pool(const Network__Pool *pool, const double *from, double *to)
{
    for (size_t plane = 0; plane < pool->planes; plane++) {
        for (size_t row = 0; row < pool->rows->output_size; row++) {
            for (size_t column = 0; column < pool->columns->output_size; column++) {
                *to++ = pool_window(pool, from, row, column);
            }
        }
        from += (size_t)pool->rows->size * pool->columns->size;
    }
}

/* Does the dimensions from `axis` on, of which the operands have so many numbers. The depth is at
 * most the rank. Returns the end of what it has written. */
static double *run_broadcast(const Network__Step *step, size_t axis, const double *left,
                             size_t left_size, const double *right, size_t right_size, double *to)
{
    const Network__Broadcast *both = step->add;
    if (left_size == 1 || right_size == 1) {
        bool adds = step->kind_case == NETWORK__STEP__KIND_ADD;
        const double one = left_size == 1 ? *left : *right, *many = left_size == 1 ? right : left;
        for (size_t i = 0; i < left_size * right_size; i++) {
            *to++ = adds ? one + many[i] : one * many[i];
        }
        return to;
    }
    size_t a = both->left_shape[axis], b = both->right_shape[axis];
    for (size_t i = 0; i < TC_MAX(a, b); i++) {
        to = run_broadcast(step, axis + 1, left + i % a * (left_size / a), left_size / a,
                           right + i % b * (right_size / b), right_size / b, to);
    }
    return to;
}

static void run_softmax(const Network__Softmax *softmax, const double *from, size_t size,
                        double *to)
{
    size_t stride = softmax->stride, span = softmax->count * stride;
    for (size_t block = 0; block < size; block += span) {
        for (size_t first = block; first < block + stride; first++) {
            double most = -INFINITY, sum = 0;
            for (size_t at = first; at < block + span; at += stride) {
                most = greater(most, from[at]);
            }
            for (size_t at = first; at < block + span; at += stride) {
                sum += to[at] = exp(from[at] - most);
            }
            for (size_t at = first; at < block + span; at += stride) {
                to[at] /= sum;
            }
        }
    }
}

static size_t operand_size(const evaluation *e, const Network__Step *step, size_t index)
{
    return e->network->sizes[step->operands[index]];
}

static const double *operand(const evaluation *e, const Network__Step *step, size_t index,
                             size_t input)
{
    const double *value = e->values[step->operands[index]];
    TC_ASSERT(value != NULL);
    return value + input * operand_size(e, step, index);
}

static void run_concat(const evaluation *e, const Network__Step *step, size_t input, double *to)
{
    for (size_t slice = 0; slice < step->concat->slices; slice++) {
        for (size_t i = 0; i < step->n_operands; i++) {
            size_t count = operand_size(e, step, i) / step->concat->slices;
            memcpy(to, operand(e, step, i, input) + slice * count, count * sizeof *to);
            to += count;
        }
    }
}

static void run_other(const evaluation *e, const Network__Step *step, size_t input, size_t size,
                      double *to)
{
    if (step->kind_case == NETWORK__STEP__KIND_CONSTANT) {
        for (size_t i = 0; i < size; i++) {
            to[i] = step->constant->values[i];
        }
        return;
    }
    const double *from = operand(e, step, 0, input);
    switch (step->kind_case) {
    case NETWORK__STEP__KIND_POOL:
        run_pool(step->pool, from, to);
        break;
    case NETWORK__STEP__KIND_RELU:
        for (size_t i = 0; i < size; i++) {
            to[i] = from[i] < 0 ? 0 : from[i];
        }
        break;
    case NETWORK__STEP__KIND_CONCAT:
        run_concat(e, step, input, to);
        break;
    case NETWORK__STEP__KIND_SOFTMAX:
        run_softmax(step->softmax, from, size, to);
        break;
    default:
        run_broadcast(step, 0, from, operand_size(e, step, 0), operand(e, step, 1, input),
                      operand_size(e, step, 1), to);
    }
}

/* ---- All of them ---- */

static void drop_if_done(const evaluation *e, size_t value, size_t step)
{
    if (e->network->last_uses[value] == step) {
        free(e->values[value]);
        e->values[value] = NULL;
    }
}

static tc_status run_step(const evaluation *e, size_t number)
{
    const Network__Step *step = e->network->stored->steps[number];
    size_t size = e->network->sizes[number + 1];
    TC_TRY(TC_NEW(e->values[number + 1], e->batch * size));
    double *to = e->values[number + 1];
    if (step->kind_case == NETWORK__STEP__KIND_LINEAR) {
        TC_TRY(run_linear(e, number, to));
    } else {
        for (size_t input = 0; input < e->batch; input++) {
            run_other(e, step, input, size, to + input * size);
        }
    }
    for (size_t i = 0; i < step->n_operands; i++) {
        drop_if_done(e, step->operands[i], number);
    }
    drop_if_done(e, number + 1, number);
    return TC_OK;
}

tc_status tc_network_evaluate(const tc_network *network, tc_multiplier *multiplier, size_t batch,
                              const double *inputs, double *outputs)
{
    TC_ASSERT(batch <= network->batch);
    size_t steps = network->stored->n_steps, count = batch * tc_network_input_size(network);
    evaluation e = {network, multiplier, .batch = batch};
    TC_TRY(TC_NEW(e.values, steps + 1));
    tc_status status = TC_NEW(e.values[0], count);
    if (status == TC_OK) {
        memcpy(e.values[0], inputs, count * sizeof *inputs);
    }
    for (size_t step = 0; step < steps; step++) {
        TC_THEN(status, run_step(&e, step));
    }
    const double *result = e.values[network->stored->output];
    if (status == TC_OK && result != NULL) {
        memcpy(outputs, result, batch * tc_network_output_size(network) * sizeof *outputs);
    }
    for (size_t value = 0; value <= steps; value++) {
        free(e.values[value]);
    }
    free((void *)e.values);
    return status;
}
