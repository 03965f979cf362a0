/* onnx_graph: what onnx.c, which walks a graph, shares with the files that convert its operators.
 */
#ifndef TC_CLIENT_CORE_INFERENCE_ONNX_GRAPH_H
#define TC_CLIENT_CORE_INFERENCE_ONNX_GRAPH_H

#include "base/map.h"
#include "client/core/inference/onnx.h"
#include "proto/onnx.pb-c.h"

/* ONNX's numbers for types. */
enum {
    TC_ONNX_FLOAT = 1,
    TC_ONNX_INT64 = 7
};

typedef struct {
    size_t rank;
    uint32_t dims[TC_NETWORK_MAX_RANK];
} tc_onnx_shape;

typedef struct {
    tc_onnx_shape shape;
    const Onnx__Tensor *constant; /* if it is one, its numbers; else NULL */
    uint32_t value;               /* if it is none */
} tc_onnx_tensor;

typedef struct {
    tc_arena arena;
    int64_t operator_set;
    tc_map names;
    TC_VEC(tc_onnx_tensor) tensors; /* by their names' numbers */
    TC_VEC(Network__Step *) steps;
    size_t stored_bytes;
    const Onnx__Node *node; /* the one at hand */
} tc_onnx_graph;

/* The product of dimensions [first, end), up to UINT64_MAX. */
uint64_t tc_onnx_size(const tc_onnx_shape *shape, size_t first, size_t end);

/* ---- The node at hand ---- */

static inline bool tc_onnx_has_input(const tc_onnx_graph *graph, size_t index)
{
    return index < graph->node->n_inputs && graph->node->inputs[index][0] != '\0';
}

TC_MUST_CHECK tc_status tc_onnx_input(const tc_onnx_graph *graph, size_t index,
                                      tc_onnx_tensor *input);

/* NULL if it has none. */
const Onnx__Attribute *tc_onnx_attribute(const tc_onnx_graph *graph, const char *name);
int64_t tc_onnx_integer(const tc_onnx_graph *graph, const char *name, int64_t otherwise);
float tc_onnx_real(const tc_onnx_graph *graph, const char *name, float otherwise);

/* ---- Constants ---- */

/* TC_ERR_INVALID unless it is a constant of this type, with all its numbers, and they are finite.
 */
TC_MUST_CHECK tc_status tc_onnx_check_constant(const tc_onnx_tensor *tensor, int type);
float tc_onnx_real_at(const Onnx__Tensor *constant, size_t index);
int64_t tc_onnx_integer_at(const Onnx__Tensor *constant, size_t index);

/* A constant of floats, for the caller to fill. */
TC_MUST_CHECK tc_status tc_onnx_new_constant(tc_onnx_graph *graph, tc_onnx_shape shape,
                                             tc_onnx_tensor *tensor, float **reals);

/* ---- Steps ---- */

/* Counts bytes that the network will store, before they are allocated. */
TC_MUST_CHECK tc_status tc_onnx_reserve(tc_onnx_graph *graph, uint64_t bytes);

/* A message in the arena, with its defaults. */
#define TC_ONNX_NEW(graph, pointer, name)                                                          \
    (TC_ARENA_NEW(&(graph)->arena, pointer, 1) == TC_OK ? (name##__init(pointer), TC_OK)           \
                                                        : TC_ERR_MEMORY)

/* Adds a step, whose kind the caller then sets, and makes `result` its value. Constants among the
 * operands become steps first. */
TC_MUST_CHECK tc_status tc_onnx_add_step(tc_onnx_graph *graph, const tc_onnx_tensor *operands,
                                         size_t count, Network__Step **step,
                                         tc_onnx_tensor *result);

/* Adds `other` to a tensor, or multiplies by it, with NumPy's broadcasting. */
TC_MUST_CHECK tc_status tc_onnx_broadcast(tc_onnx_graph *graph, bool multiplies,
                                          tc_onnx_tensor other, tc_onnx_tensor *tensor);

/* ---- Operators ---- */

/* `tensor` comes as the node's first input, and leaves as its output. */
typedef tc_status tc_onnx_operator(tc_onnx_graph *graph, tc_onnx_tensor *tensor);

/* In onnx_kernels.c. */
tc_onnx_operator tc_onnx_conv, tc_onnx_gemm, tc_onnx_mat_mul, tc_onnx_pool;

/* In onnx_operators.c. */
tc_onnx_operator tc_onnx_add, tc_onnx_relu, tc_onnx_batch_normalization, tc_onnx_flatten,
    tc_onnx_reshape, tc_onnx_concat, tc_onnx_softmax;

#endif
