#include "client/core/inference/onnx_graph.h"

#include <math.h>

uint64_t tc_onnx_size(const tc_onnx_shape *shape, size_t first, size_t end)
{
    uint64_t size = 1;
    for (size_t i = first; i < end; i++) {
        size = tc_size_product(size, shape->dims[i]);
    }
    return size;
}

tc_status tc_onnx_input(const tc_onnx_graph *graph, size_t index, tc_onnx_tensor *input)
{
    if (!tc_onnx_has_input(graph, index)) {
        return TC_FAIL(TC_ERR_INVALID, "it lacks its input number %zu", index + 1);
    }
    size_t number = tc_map_find(&graph->names, tc_bytes_text(graph->node->inputs[index]));
    if (number == TC_MAP_MISSING) {
        return TC_FAIL(TC_ERR_INVALID, "nothing before it makes its input '%s'",
                       graph->node->inputs[index]);
    }
    *input = graph->tensors.items[number];
    return TC_OK;
}

const Onnx__Attribute *tc_onnx_attribute(const tc_onnx_graph *graph, const char *name)
{
    for (size_t i = 0; i < graph->node->n_attributes; i++) {
        if (strcmp(graph->node->attributes[i]->name, name) == 0) {
            return graph->node->attributes[i];
        }
    }
    return NULL;
}

int64_t tc_onnx_integer(const tc_onnx_graph *graph, const char *name, int64_t otherwise)
{
    const Onnx__Attribute *attribute = tc_onnx_attribute(graph, name);
    return attribute != NULL ? attribute->integer : otherwise;
}

float tc_onnx_real(const tc_onnx_graph *graph, const char *name, float otherwise)
{
    const Onnx__Attribute *attribute = tc_onnx_attribute(graph, name);
    return attribute != NULL ? attribute->real : otherwise;
}

float tc_onnx_real_at(const Onnx__Tensor *constant, size_t index)
{
    if (constant->raw.len == 0) {
        return constant->reals[index];
    }
    uint32_t bits;
    float real;
    memcpy(&bits, constant->raw.data + index * sizeof bits, sizeof bits);
    bits = le32toh(bits);
    memcpy(&real, &bits, sizeof real);
    return real;
}

int64_t tc_onnx_integer_at(const Onnx__Tensor *constant, size_t index)
{
    return constant->raw.len == 0
               ? constant->integers[index]
               : (int64_t)tc_load_u64(constant->raw.data + index * sizeof(int64_t));
}

tc_status tc_onnx_check_constant(const tc_onnx_tensor *tensor, int type)
{
    const Onnx__Tensor *constant = tensor->constant;
    bool is_real = type == TC_ONNX_FLOAT;
    if (constant == NULL) {
        return TC_FAIL(TC_ERR_INVALID, "its %s must be in the file, and not computed",
                       is_real ? "weights" : "shape");
    }
    if (constant->is_external) {
        return TC_FAIL(TC_ERR_INVALID,
                       "'%s' is in another file; save the model without external data",
                       constant->name);
    }
    if (constant->type != type) {
        return TC_FAIL(TC_ERR_INVALID, "'%s' has ONNX's type %d, and must be %s", constant->name,
                       constant->type, is_real ? "float32" : "int64");
    }
    uint64_t size = tc_onnx_size(&tensor->shape, 0, tensor->shape.rank);
    if (constant->raw.len > 0
            ? constant->raw.len != tc_size_product(size, is_real ? sizeof(float) : sizeof(int64_t))
            : size != (is_real ? constant->n_reals : constant->n_integers)) {
        return TC_FAIL(TC_ERR_INVALID, "'%s' has more or fewer numbers than its shape",
                       constant->name);
    }
    for (size_t i = 0; is_real && i < size; i++) {
        if (!isfinite(tc_onnx_real_at(constant, i))) {
            return TC_FAIL(TC_ERR_INVALID, "'%s' has a number that is not finite", constant->name);
        }
    }
    return TC_OK;
}

tc_status tc_onnx_new_constant(tc_onnx_graph *graph, tc_onnx_shape shape, tc_onnx_tensor *tensor,
                               float **reals)
{
    Onnx__Tensor *constant;
    TC_TRY(TC_ONNX_NEW(graph, constant, onnx__tensor));
    constant->type = TC_ONNX_FLOAT;
    constant->name = graph->node->operation;
    constant->n_reals = tc_onnx_size(&shape, 0, shape.rank);
    TC_TRY(TC_ARENA_NEW(&graph->arena, constant->reals, constant->n_reals));
    *reals = constant->reals;
    *tensor = (tc_onnx_tensor){shape, .constant = constant};
    return TC_OK;
}

tc_status tc_onnx_reserve(tc_onnx_graph *graph, uint64_t bytes)
{
    if (bytes > TC_NETWORK_MAX_BYTES - graph->stored_bytes) {
        return TC_FAIL(TC_ERR_LIMIT,
                       "a model is stored in at most %d MiB, with a byte for each weight",
                       TC_NETWORK_MAX_BYTES >> 20);
    }
    graph->stored_bytes += bytes;
    return TC_OK;
}

static tc_status push_step(tc_onnx_graph *graph, Network__Step **step, uint32_t *value)
{
    enum {
        MOST_OTHER_BYTES = 128
    };
    if (graph->steps.count == TC_NETWORK_MAX_STEPS) {
        return TC_FAIL(TC_ERR_LIMIT, "a model has at most %d steps", TC_NETWORK_MAX_STEPS);
    }
    TC_TRY(tc_onnx_reserve(graph, MOST_OTHER_BYTES));
    TC_TRY(TC_ONNX_NEW(graph, *step, network__step));
    *value = (uint32_t)graph->steps.count + 1;
    return TC_PUSH(&graph->steps, *step);
}

static tc_status store_constant(tc_onnx_graph *graph, const tc_onnx_tensor *tensor, uint32_t *value)
{
    uint64_t size = tc_onnx_size(&tensor->shape, 0, tensor->shape.rank);
    Network__Step *step;
    TC_TRY(tc_onnx_check_constant(tensor, TC_ONNX_FLOAT));
    TC_TRY(tc_onnx_reserve(graph, size * sizeof(float)));
    TC_TRY(push_step(graph, &step, value));
    TC_TRY(TC_ONNX_NEW(graph, step->constant, network__constant));
    TC_TRY(TC_ARENA_NEW(&graph->arena, step->constant->values, size));
    step->kind_case = NETWORK__STEP__KIND_CONSTANT;
    step->constant->n_values = size;
    for (size_t i = 0; i < size; i++) {
        step->constant->values[i] = tc_onnx_real_at(tensor->constant, i);
    }
    return TC_OK;
}

tc_status tc_onnx_add_step(tc_onnx_graph *graph, const tc_onnx_tensor *operands, size_t count,
                           Network__Step **step, tc_onnx_tensor *result)
{
    uint32_t *values;
    TC_TRY(tc_onnx_reserve(graph, count * sizeof *values));
    TC_TRY(TC_ARENA_NEW(&graph->arena, values, count));
    for (size_t i = 0; i < count; i++) {
        values[i] = operands[i].value;
        if (operands[i].constant != NULL) {
            TC_TRY(store_constant(graph, &operands[i], &values[i]));
        }
    }
    TC_TRY(push_step(graph, step, &result->value));
    (*step)->operands = values;
    (*step)->n_operands = count;
    result->constant = NULL;
    return TC_OK;
}

/* Its dimension at that place, once ones in front have brought it to a rank. */
static uint32_t padded_dim(const tc_onnx_shape *shape, size_t rank, size_t at)
{
    return at + shape->rank < rank ? 1 : shape->dims[at + shape->rank - rank];
}

tc_status tc_onnx_broadcast(tc_onnx_graph *graph, bool multiplies, tc_onnx_tensor other,
                            tc_onnx_tensor *tensor)
{
    const tc_onnx_tensor operands[] = {*tensor, other};
    size_t rank = tensor->shape.rank = TC_MAX(tensor->shape.rank, other.shape.rank);
    Network__Broadcast *both;
    Network__Step *step;
    TC_TRY(TC_ONNX_NEW(graph, both, network__broadcast));
    TC_TRY(TC_ARENA_NEW(&graph->arena, both->left_shape, 2 * rank + 1));
    both->right_shape = both->left_shape + rank;
    both->n_left_shape = both->n_right_shape = rank;
    for (size_t i = 0; i < rank; i++) {
        uint32_t a = both->left_shape[i] = padded_dim(&operands[0].shape, rank, i),
                 b = both->right_shape[i] = padded_dim(&other.shape, rank, i);
        if (a != b && a != 1 && b != 1) {
            return TC_FAIL(TC_ERR_INVALID, "dimensions of %u and %u do not broadcast", a, b);
        }
        tensor->shape.dims[i] = TC_MAX(a, b);
    }
    TC_TRY(tc_onnx_add_step(graph, operands, TC_COUNT(operands), &step, tensor));
    step->kind_case = multiplies ? NETWORK__STEP__KIND_MULTIPLY : NETWORK__STEP__KIND_ADD;
    step->add = both;
    return TC_OK;
}
