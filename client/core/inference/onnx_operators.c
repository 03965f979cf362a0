/* onnx_operators: converts the operators that have neither weights nor a kernel. */
#include "client/core/inference/onnx_graph.h"

#include <math.h>

/* The attribute "axis", which counts from the end if it is negative, and must be below `end`. */
static tc_status read_axis(const tc_onnx_graph *graph, int64_t otherwise, size_t rank, size_t end,
                           size_t *axis)
{
    int64_t given = tc_onnx_integer(graph, "axis", otherwise);
    *axis = (size_t)given + (given < 0 ? rank : 0);
    return *axis < end ? TC_OK : TC_FAIL(TC_ERR_INVALID, "its axis is beyond its input's");
}

tc_status tc_onnx_add(tc_onnx_graph *graph, tc_onnx_tensor *tensor)
{
    tc_onnx_tensor other;
    if (tc_onnx_attribute(graph, "axis") != NULL) {
        return TC_FAIL(TC_ERR_INVALID, "its attribute axis is from before operator set 7");
    }
    TC_TRY(tc_onnx_input(graph, 1, &other));
    return tc_onnx_broadcast(graph, false, other, tensor);
}

tc_status tc_onnx_relu(tc_onnx_graph *graph, tc_onnx_tensor *tensor)
{
    Network__Step *step;
    TC_TRY(tc_onnx_add_step(graph, tensor, 1, &step, tensor));
    step->kind_case = NETWORK__STEP__KIND_RELU;
    return TC_ONNX_NEW(graph, step->relu, network__relu);
}

/* It is a product and a sum, for each channel. */
tc_status tc_onnx_batch_normalization(tc_onnx_graph *graph, tc_onnx_tensor *tensor)
{
    enum {
        SCALE,
        BIAS,
        MEAN,
        VARIANCE,
        INPUTS
    };
    if (tc_onnx_integer(graph, "training_mode", 0) != 0 ||
        tc_onnx_integer(graph, "spatial", 1) != 1) {
        return TC_FAIL(TC_ERR_INVALID, "it must be spatial, and not in training mode");
    }
    size_t channels = tensor->shape.rank > 1 ? tensor->shape.dims[1] : 1;
    tc_onnx_tensor given[INPUTS], factor, offset;
    for (size_t i = 0; i < INPUTS; i++) {
        TC_TRY(tc_onnx_input(graph, i + 1, &given[i]));
        TC_TRY(tc_onnx_check_constant(&given[i], TC_ONNX_FLOAT));
        if (tc_onnx_size(&given[i].shape, 0, given[i].shape.rank) != channels) {
            return TC_FAIL(TC_ERR_INVALID, "it needs a number for each of %zu channels", channels);
        }
    }
    tc_onnx_shape shape = {TC_MAX(tensor->shape.rank, (size_t)1) - 1,
                           {(uint32_t)channels, 1, 1, 1, 1, 1, 1, 1}};
    float *factors, *offsets;
    TC_TRY(tc_onnx_new_constant(graph, shape, &factor, &factors));
    TC_TRY(tc_onnx_new_constant(graph, shape, &offset, &offsets));
    double epsilon = tc_onnx_real(graph, "epsilon", 1e-5F);
    for (size_t c = 0; c < channels; c++) {
        double times = tc_onnx_real_at(given[SCALE].constant, c) /
                       sqrt(tc_onnx_real_at(given[VARIANCE].constant, c) + epsilon);
        factors[c] = (float)times;
        offsets[c] = (float)(tc_onnx_real_at(given[BIAS].constant, c) -
                             times * tc_onnx_real_at(given[MEAN].constant, c));
    }
    TC_TRY(tc_onnx_broadcast(graph, true, factor, tensor));
    return tc_onnx_broadcast(graph, false, offset, tensor);
}

tc_status tc_onnx_flatten(tc_onnx_graph *graph, tc_onnx_tensor *tensor)
{
    size_t rank = tensor->shape.rank, axis;
    TC_TRY(read_axis(graph, 1, rank, rank + 1, &axis));
    tensor->shape = (tc_onnx_shape){2,
                                    {(uint32_t)tc_onnx_size(&tensor->shape, 0, axis),
                                     (uint32_t)tc_onnx_size(&tensor->shape, axis, rank)}};
    return TC_OK;
}

/* A dimension of 0 keeps the input's, and one of -1 takes what is left. */
tc_status tc_onnx_reshape(tc_onnx_graph *graph, tc_onnx_tensor *tensor)
{
    tc_onnx_tensor given;
    TC_TRY(tc_onnx_input(graph, 1, &given));
    TC_TRY(tc_onnx_check_constant(&given, TC_ONNX_INT64));
    tc_onnx_shape shape = {.rank = tc_onnx_size(&given.shape, 0, given.shape.rank)};
    if (shape.rank > TC_NETWORK_MAX_RANK) {
        return TC_FAIL(TC_ERR_LIMIT, "a tensor has at most %d dimensions", TC_NETWORK_MAX_RANK);
    }
    uint64_t size = tc_onnx_size(&tensor->shape, 0, tensor->shape.rank);
    bool keeps_zeros = tc_onnx_integer(graph, "allowzero", 0) != 0;
    size_t open = shape.rank;
    for (size_t i = 0; i < shape.rank; i++) {
        int64_t dim = tc_onnx_integer_at(given.constant, i);
        if (dim == -1 && open == shape.rank) {
            open = i;
            dim = 1;
        } else if (dim == 0 && !keeps_zeros && i < tensor->shape.rank) {
            dim = tensor->shape.dims[i];
        }
        shape.dims[i] = dim > 0 && (uint64_t)dim <= size ? (uint32_t)dim : 0;
    }
    uint64_t known = tc_onnx_size(&shape, 0, shape.rank);
    if (open < shape.rank && known > 0) {
        shape.dims[open] = (uint32_t)(size / known);
    }
    if (tc_onnx_size(&shape, 0, shape.rank) != size) {
        return TC_FAIL(TC_ERR_INVALID, "its shape does not fit its input of %zu numbers",
                       (size_t)size);
    }
    tensor->shape = shape;
    return TC_OK;
}

tc_status tc_onnx_concat(tc_onnx_graph *graph, tc_onnx_tensor *tensor)
{
    size_t count = graph->node->n_inputs, axis;
    uint64_t length = 0;
    tc_onnx_tensor *operands;
    Network__Step *step;
    TC_TRY(read_axis(graph, 1, tensor->shape.rank, tensor->shape.rank, &axis));
    if (count > TC_NETWORK_MAX_STEPS) {
        return TC_FAIL(TC_ERR_LIMIT, "it has at most %d inputs", TC_NETWORK_MAX_STEPS);
    }
    TC_TRY(TC_ARENA_NEW(&graph->arena, operands, count));
    for (size_t i = 0; i < count; i++) {
        TC_TRY(tc_onnx_input(graph, i, &operands[i]));
        tc_onnx_shape shape = operands[i].shape;
        length += shape.dims[axis];
        shape.dims[axis] = tensor->shape.dims[axis];
        if (shape.rank != tensor->shape.rank ||
            memcmp(shape.dims, tensor->shape.dims, shape.rank * sizeof *shape.dims) != 0) {
            return TC_FAIL(TC_ERR_INVALID, "its inputs differ in a dimension other than its axis");
        }
    }
    TC_TRY(tc_onnx_add_step(graph, operands, count, &step, tensor));
    TC_TRY(TC_ONNX_NEW(graph, step->concat, network__concat));
    step->kind_case = NETWORK__STEP__KIND_CONCAT;
    step->concat->slices = (uint32_t)tc_onnx_size(&tensor->shape, 0, axis);
    tensor->shape.dims[axis] = (uint32_t)TC_MIN(length, (uint64_t)UINT32_MAX);
    return TC_OK;
}

/* Before operator set 13 it is over all the dimensions from its axis on. */
tc_status tc_onnx_softmax(tc_onnx_graph *graph, tc_onnx_tensor *tensor)
{
    bool is_old = graph->operator_set < 13;
    size_t rank = tensor->shape.rank, axis;
    Network__Step *step;
    TC_TRY(read_axis(graph, is_old ? 1 : -1, rank, rank, &axis));
    TC_TRY(tc_onnx_add_step(graph, tensor, 1, &step, tensor));
    TC_TRY(TC_ONNX_NEW(graph, step->softmax, network__softmax));
    size_t end = is_old ? rank : axis + 1;
    step->kind_case = NETWORK__STEP__KIND_SOFTMAX;
    step->softmax->count = (uint32_t)tc_onnx_size(&tensor->shape, axis, end);
    step->softmax->stride = (uint32_t)tc_onnx_size(&tensor->shape, end, rank);
    return TC_OK;
}
