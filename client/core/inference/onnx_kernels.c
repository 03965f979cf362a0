/* onnx_kernels: converts the operators that slide a kernel or have weights. */
#include "client/core/inference/onnx_graph.h"

#include <math.h>

enum {
    MAX_WEIGHT = 127
};

/* ---- Axes ---- */

/* One that a kernel of one tap passes along as it is. */
static tc_status new_axis(tc_onnx_graph *graph, uint64_t size, Network__Axis **axis)
{
    TC_TRY(TC_ONNX_NEW(graph, *axis, network__axis));
    (*axis)->size = (*axis)->output_size = (uint32_t)size;
    (*axis)->kernel = (*axis)->stride = (*axis)->dilation = 1;
    return TC_OK;
}

/* One of the `count` numbers of an attribute. It is left alone if there is none. */
static tc_status read_number(const tc_onnx_graph *graph, const char *name, size_t count,
                             size_t index, int64_t least, uint32_t *number)
{
    const Onnx__Attribute *list = tc_onnx_attribute(graph, name);
    if (list == NULL) {
        return TC_OK;
    }
    if (list->n_integers != count || list->integers[index] < least ||
        list->integers[index] > TC_NETWORK_MAX_VALUE) {
        return TC_FAIL(TC_ERR_INVALID, "its %s must be %zu numbers from %d to %d", name, count,
                       (int)least, TC_NETWORK_MAX_VALUE);
    }
    *number = (uint32_t)list->integers[index];
    return TC_OK;
}

static tc_status pad_automatically(const char *how, uint64_t span, Network__Axis *axis)
{
    bool is_upper = strcmp(how, "SAME_UPPER") == 0;
    if (!is_upper && strcmp(how, "SAME_LOWER") != 0) {
        return strcmp(how, "NOTSET") == 0 || strcmp(how, "VALID") == 0 || how[0] == '\0'
                   ? TC_OK
                   : TC_FAIL(TC_ERR_INVALID, "its auto_pad, %s, is not known", how);
    }
    uint64_t needed = (uint64_t)(axis->size - 1) / axis->stride * axis->stride + span;
    uint32_t padding = (uint32_t)(needed - TC_MIN(needed, (uint64_t)axis->size));
    axis->pad_before = (padding + !is_upper) / 2;
    axis->pad_after = padding - axis->pad_before;
    return TC_OK;
}

/* Completes axis number `index` of so many, which has its size, and may have its kernel. */
static tc_status read_axis(const tc_onnx_graph *graph, size_t count, size_t index,
                           Network__Axis *axis)
{
    const Onnx__Attribute *auto_pad = tc_onnx_attribute(graph, "auto_pad");
    TC_TRY(read_number(graph, "kernel_shape", count, index, 1, &axis->kernel));
    TC_TRY(read_number(graph, "strides", count, index, 1, &axis->stride));
    TC_TRY(read_number(graph, "dilations", count, index, 1, &axis->dilation));
    TC_TRY(read_number(graph, "pads", 2 * count, index, 0, &axis->pad_before));
    TC_TRY(read_number(graph, "pads", 2 * count, count + index, 0, &axis->pad_after));
    uint64_t span = (uint64_t)(axis->kernel - 1) * axis->dilation + 1;
    if (auto_pad != NULL && span <= TC_NETWORK_MAX_VALUE) {
        TC_TRY(pad_automatically(auto_pad->text, span, axis));
    }
    uint64_t padded = (uint64_t)axis->pad_before + axis->size + axis->pad_after;
    /* In ceil_mode a last window may hang over the end, unless it would start in the padding. */
    uint64_t overhang = tc_onnx_integer(graph, "ceil_mode", 0) != 0 ? axis->stride - 1 : 0;
    if (span > padded + overhang) {
        return TC_FAIL(TC_ERR_INVALID, "its kernel is larger than its padded input");
    }
    uint64_t last = (padded + overhang - span) / axis->stride;
    last -= overhang > 0 && last * axis->stride >= (uint64_t)axis->pad_before + axis->size;
    axis->output_size = (uint32_t)last + 1;
    return TC_OK;
}

/* For an input of images and channels in one or two dimensions, which it makes the output's.
 * `kernel` is a shape like it, or NULL. */
static tc_status read_axes(tc_onnx_graph *graph, const tc_onnx_shape *kernel, tc_onnx_shape *shape,
                           Network__Axis **rows, Network__Axis **columns)
{
    if (shape->rank != 3 && shape->rank != 4) {
        return TC_FAIL(TC_ERR_INVALID,
                       "its input needs a batch, channels, and one or two dimensions more");
    }
    TC_TRY(new_axis(graph, 1, rows));
    for (size_t at = 2; at < shape->rank; at++) {
        Network__Axis **axis = at + 1 == shape->rank ? columns : rows;
        TC_TRY(new_axis(graph, shape->dims[at], axis));
        (*axis)->kernel = kernel != NULL ? kernel->dims[at] : 1;
        TC_TRY(read_axis(graph, shape->rank - 2, at - 2, *axis));
        if (kernel != NULL && (*axis)->kernel != kernel->dims[at]) {
            return TC_FAIL(TC_ERR_INVALID, "its kernel_shape is not that of its weights");
        }
        shape->dims[at] = (*axis)->output_size;
    }
    return TC_OK;
}

/* ---- Pools ---- */

/* All of a plane, of any rank, as one row. */
static tc_status span_whole_planes(tc_onnx_graph *graph, tc_onnx_shape *shape, Network__Pool *pool)
{
    if (shape->rank < 3) {
        return TC_FAIL(TC_ERR_INVALID, "its input needs a batch, channels, and a dimension more");
    }
    TC_TRY(new_axis(graph, 1, &pool->rows));
    TC_TRY(new_axis(graph, tc_onnx_size(shape, 2, shape->rank), &pool->columns));
    pool->columns->kernel = pool->columns->size;
    pool->columns->output_size = 1;
    for (size_t at = 2; at < shape->rank; at++) {
        shape->dims[at] = 1;
    }
    return TC_OK;
}

tc_status tc_onnx_pool(tc_onnx_graph *graph, tc_onnx_tensor *tensor)
{
    const char *name = graph->node->operation;
    Network__Step *step;
    TC_TRY(tc_onnx_add_step(graph, tensor, 1, &step, tensor));
    TC_TRY(TC_ONNX_NEW(graph, step->pool, network__pool));
    Network__Pool *pool = step->pool;
    step->kind_case = NETWORK__STEP__KIND_POOL;
    pool->averages = strstr(name, "Average") != NULL;
    pool->counts_padding = tc_onnx_integer(graph, "count_include_pad", 0) != 0;
    if (strstr(name, "Global") != NULL) {
        TC_TRY(span_whole_planes(graph, &tensor->shape, pool));
    } else if (tc_onnx_attribute(graph, "kernel_shape") == NULL) {
        return TC_FAIL(TC_ERR_INVALID, "it lacks its kernel_shape");
    } else {
        TC_TRY(read_axes(graph, NULL, &tensor->shape, &pool->rows, &pool->columns));
    }
    pool->planes = (uint32_t)tc_onnx_size(&tensor->shape, 0, 2);
    return TC_OK;
}

/* ---- Weights ---- */

/* Weight i of output m is number m * output_stride + i * stride of the constant. With groups, each
 * output has weights for only its own group's channels. */
typedef struct {
    const Onnx__Tensor *constant;
    size_t output_stride, stride, groups;
    double factor;
} weight_source;

static tc_status quantize_weights(tc_onnx_graph *graph, weight_source from, Network__Linear *linear)
{
    uint64_t row =
        tc_size_product(linear->channels, (uint64_t)linear->rows->kernel * linear->columns->kernel);
    size_t count = row / from.groups, group_outputs = linear->outputs / from.groups;
    TC_TRY(tc_onnx_reserve(graph, tc_size_product(linear->outputs, row)));
    TC_TRY(tc_onnx_reserve(graph, linear->outputs * sizeof(float)));
    linear->weights.len = linear->outputs * row;
    linear->n_scales = linear->outputs;
    TC_TRY(TC_ARENA_NEW(&graph->arena, linear->weights.data, linear->weights.len));
    TC_TRY(TC_ARENA_NEW(&graph->arena, linear->scales, linear->outputs));
    for (size_t m = 0; m < linear->outputs; m++) {
        int8_t *to = (int8_t *)linear->weights.data + m * row + m / group_outputs * count;
        double largest = 0;
        for (size_t i = 0; i < count; i++) {
            largest = fmax(largest, fabsf(tc_onnx_real_at(from.constant, m * from.output_stride +
                                                                             i * from.stride)));
        }
        for (size_t i = 0; largest > 0 && i < count; i++) {
            double weight =
                tc_onnx_real_at(from.constant, m * from.output_stride + i * from.stride);
            to[i] = (int8_t)lrint(weight / largest * MAX_WEIGHT);
        }
        linear->scales[m] = (float)(largest / MAX_WEIGHT * from.factor);
        if (!isfinite(linear->scales[m])) {
            return TC_FAIL(TC_ERR_INVALID, "its alpha is too large");
        }
    }
    return TC_OK;
}

static tc_status add_linear(tc_onnx_graph *graph, tc_onnx_tensor input, tc_onnx_tensor *result,
                            Network__Linear **linear)
{
    Network__Step *step;
    TC_TRY(tc_onnx_add_step(graph, &input, 1, &step, result));
    TC_TRY(TC_ONNX_NEW(graph, step->linear, network__linear));
    step->kind_case = NETWORK__STEP__KIND_LINEAR;
    *linear = step->linear;
    return TC_OK;
}

tc_status tc_onnx_conv(tc_onnx_graph *graph, tc_onnx_tensor *tensor)
{
    tc_onnx_tensor weights, bias;
    Network__Linear *linear;
    tc_onnx_shape *shape = &tensor->shape;
    int64_t groups = tc_onnx_integer(graph, "group", 1);
    TC_TRY(tc_onnx_input(graph, 1, &weights));
    TC_TRY(tc_onnx_check_constant(&weights, TC_ONNX_FLOAT));
    if (weights.shape.rank != shape->rank || shape->rank < 2 || groups < 1 ||
        weights.shape.dims[0] % groups != 0 || weights.shape.dims[1] * groups != shape->dims[1]) {
        return TC_FAIL(TC_ERR_INVALID,
                       "its weights do not fit its input's channels and its groups");
    }
    TC_TRY(add_linear(graph, *tensor, tensor, &linear));
    TC_TRY(read_axes(graph, &weights.shape, shape, &linear->rows, &linear->columns));
    linear->images = shape->dims[0];
    linear->channels = shape->dims[1];
    linear->outputs = shape->dims[1] = weights.shape.dims[0];
    TC_TRY(quantize_weights(graph,
                            (weight_source){weights.constant,
                                            tc_onnx_size(&weights.shape, 1, shape->rank), 1,
                                            (size_t)groups, 1},
                            linear));
    if (!tc_onnx_has_input(graph, 2)) {
        return TC_OK;
    }
    TC_TRY(tc_onnx_input(graph, 2, &bias));
    if (bias.shape.rank != 1 || bias.shape.dims[0] != linear->outputs) {
        return TC_FAIL(TC_ERR_INVALID, "its bias needs a number for each of %u outputs",
                       linear->outputs);
    }
    bias.shape = (tc_onnx_shape){shape->rank - 1, {linear->outputs, 1, 1}};
    return tc_onnx_broadcast(graph, false, bias, tensor);
}

/* ---- Matrices ---- */

/* An operand as a stack of matrices, which may be stored transposed. */
typedef struct {
    tc_onnx_tensor tensor;
    size_t count, rows, columns;
    bool is_transposed;
} matrices;

/* A vector is a row, or if transposed a column. */
static matrices matrices_of(tc_onnx_tensor tensor, bool is_transposed)
{
    size_t rank = tensor.shape.rank, first = rank > 1 ? tensor.shape.dims[rank - 2] : 1,
           second = rank > 0 ? tensor.shape.dims[rank - 1] : 0;
    return (matrices){tensor, tc_onnx_size(&tensor.shape, 0, TC_MAX(rank, (size_t)2) - 2),
                      is_transposed ? second : first, is_transposed ? first : second,
                      is_transposed};
}

/* Makes `result` the product, and leaves its shape to the caller. */
static tc_status multiply(tc_onnx_graph *graph, matrices left, matrices right, double factor,
                          tc_onnx_tensor *result)
{
    bool is_right = right.tensor.constant != NULL;
    matrices weights = is_right ? right : left, input = is_right ? left : right;
    TC_TRY(tc_onnx_check_constant(&weights.tensor, TC_ONNX_FLOAT));
    if (left.columns != right.rows || left.columns == 0 || weights.count != 1) {
        return TC_FAIL(TC_ERR_INVALID, "its weights must be one matrix that fits its input");
    }
    Network__Linear *linear;
    TC_TRY(add_linear(graph, input.tensor, result, &linear));
    TC_TRY(new_axis(graph, 1, &linear->rows));
    TC_TRY(new_axis(graph, is_right ? left.rows : right.columns, &linear->columns));
    linear->images = (uint32_t)input.count;
    linear->channels = (uint32_t)left.columns;
    linear->outputs = (uint32_t)(is_right ? right.columns : left.rows);
    linear->input_channels_last = is_right != input.is_transposed;
    linear->output_channels_last = is_right;
    bool by_output = is_right == weights.is_transposed;
    return quantize_weights(graph,
                            (weight_source){weights.tensor.constant,
                                            by_output ? linear->channels : 1,
                                            by_output ? 1 : linear->outputs, 1, factor},
                            linear);
}

tc_status tc_onnx_gemm(tc_onnx_graph *graph, tc_onnx_tensor *tensor)
{
    tc_onnx_tensor other, bias, beta;
    TC_TRY(tc_onnx_input(graph, 1, &other));
    if (tensor->shape.rank != 2 || other.shape.rank != 2) {
        return TC_FAIL(TC_ERR_INVALID, "its inputs must be matrices");
    }
    matrices left = matrices_of(*tensor, tc_onnx_integer(graph, "transA", 0) != 0),
             right = matrices_of(other, tc_onnx_integer(graph, "transB", 0) != 0);
    TC_TRY(multiply(graph, left, right, tc_onnx_real(graph, "alpha", 1), tensor));
    tensor->shape = (tc_onnx_shape){2, {(uint32_t)left.rows, (uint32_t)right.columns}};
    if (!tc_onnx_has_input(graph, 2)) {
        return TC_OK;
    }
    TC_TRY(tc_onnx_input(graph, 2, &bias));
    if (tc_onnx_real(graph, "beta", 1) != 1) {
        float *factor;
        TC_TRY(tc_onnx_new_constant(graph, (tc_onnx_shape){0}, &beta, &factor));
        *factor = tc_onnx_real(graph, "beta", 1);
        TC_TRY(tc_onnx_broadcast(graph, true, beta, &bias));
    }
    return tc_onnx_broadcast(graph, false, bias, tensor);
}

tc_status tc_onnx_mat_mul(tc_onnx_graph *graph, tc_onnx_tensor *tensor)
{
    tc_onnx_tensor other;
    TC_TRY(tc_onnx_input(graph, 1, &other));
    matrices left = matrices_of(*tensor, false), right = matrices_of(other, other.shape.rank == 1);
    TC_TRY(multiply(graph, left, right, 1, tensor));

    /* The dimensions before the matrices are the input's, after any more ones of the weights. */
    const tc_onnx_shape *stack = other.constant != NULL ? &left.tensor.shape : &other.shape;
    size_t own = TC_MAX(stack->rank, (size_t)2) - 2,
           all = TC_MAX(TC_MAX(left.tensor.shape.rank, other.shape.rank), (size_t)2) - 2;
    tc_onnx_shape shape = {0};
    for (; shape.rank < all; shape.rank++) {
        shape.dims[shape.rank] = shape.rank + own < all ? 1 : stack->dims[shape.rank + own - all];
    }
    if (left.tensor.shape.rank > 1) {
        shape.dims[shape.rank++] = (uint32_t)left.rows;
    }
    if (other.shape.rank > 1) {
        shape.dims[shape.rank++] = (uint32_t)right.columns;
    }
    tensor->shape = shape;
    return TC_OK;
}
