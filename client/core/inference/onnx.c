#include "base/limits.h"
#include "client/core/inference/onnx_graph.h"

/* Constant is no operator, but a tensor that is given in a node. */
static const struct {
    const char *name;
    tc_onnx_operator *convert;
} operators[] = {
    {"Conv", tc_onnx_conv},
    {"Gemm", tc_onnx_gemm},
    {"MatMul", tc_onnx_mat_mul},
    {"Add", tc_onnx_add},
    {"Relu", tc_onnx_relu},
    {"MaxPool", tc_onnx_pool},
    {"AveragePool", tc_onnx_pool},
    {"GlobalMaxPool", tc_onnx_pool},
    {"GlobalAveragePool", tc_onnx_pool},
    {"BatchNormalization", tc_onnx_batch_normalization},
    {"Flatten", tc_onnx_flatten},
    {"Reshape", tc_onnx_reshape},
    {"Concat", tc_onnx_concat},
    {"Softmax", tc_onnx_softmax},
    {"Constant", NULL},
};

enum {
    MAX_NODES = 4 * TC_NETWORK_MAX_STEPS,
    MAX_ATTRIBUTES = 64,
    MAX_NAMED_OPERATORS = 8
};

static bool is_standard(const char *domain)
{
    return domain[0] == '\0' || strcmp(domain, "ai.onnx") == 0;
}

/* The count of operators if it is none of them. */
static size_t find_operator(const Onnx__Node *node)
{
    size_t at = is_standard(node->domain) ? 0 : TC_COUNT(operators);
    while (at < TC_COUNT(operators) && strcmp(operators[at].name, node->operation) != 0) {
        at++;
    }
    return at;
}

/* Names all that are missing at once, before any other fault. */
static tc_status check_operators(const Onnx__Graph *given)
{
    tc_map missing = {0};
    tc_buf text = {0};
    tc_status status = TC_OK;
    for (size_t i = 0; i < given->n_nodes && missing.keys.count < MAX_NAMED_OPERATORS; i++) {
        const Onnx__Node *node = given->nodes[i];
        size_t count = missing.keys.count, number = 0;
        if (find_operator(node) == TC_COUNT(operators) &&
            TC_THEN(status, tc_map_add(&missing, tc_bytes_text(node->operation), &number)) ==
                TC_OK &&
            number == count) {
            tc_buf_printf(&text, "%s%.40s%s%.40s", count > 0 ? ", " : "", node->domain,
                          node->domain[0] != '\0' ? "." : "", node->operation);
        }
    }
    if (missing.keys.count > 0) {
        tc_buf_printf(&text, "; a model can have");
        for (size_t i = 0; operators[i].convert != NULL; i++) {
            tc_buf_printf(&text, "%s %s", i > 0 ? "," : "", operators[i].name);
        }
        status = TC_FAIL(TC_ERR_INVALID, "unsupported operator: %s", tc_buf_text(&text));
    }
    tc_map_free(&missing);
    tc_buf_free(&text);
    return status;
}

static tc_status define(tc_onnx_graph *graph, const char *name, tc_onnx_tensor tensor)
{
    size_t number;
    if (tensor.constant == NULL &&
        tc_onnx_size(&tensor.shape, 0, tensor.shape.rank) > TC_NETWORK_MAX_VALUE) {
        return TC_FAIL(TC_ERR_LIMIT,
                       "a model's tensors have at most %d numbers, apart from weights",
                       TC_NETWORK_MAX_VALUE);
    }
    TC_TRY(TC_RESERVE(&graph->tensors, 1));
    TC_TRY(tc_map_add(&graph->names, tc_bytes_text(name), &number));
    return number == graph->tensors.count
               ? TC_PUSH(&graph->tensors, tensor)
               : TC_FAIL(TC_ERR_INVALID, "two tensors are named '%s'", name);
}

static tc_status define_constant(tc_onnx_graph *graph, const char *name,
                                 const Onnx__Tensor *constant)
{
    tc_onnx_tensor tensor = {{.rank = constant->n_dims}, .constant = constant};
    uint64_t size = 1;
    for (size_t i = 0; i < TC_MIN(constant->n_dims, (size_t)TC_NETWORK_MAX_RANK); i++) {
        size = tc_size_product(size, (uint64_t)constant->dims[i]);
        tensor.shape.dims[i] = (uint32_t)constant->dims[i];
    }
    if (constant->n_dims > TC_NETWORK_MAX_RANK || size == 0 || size > TC_NETWORK_MAX_BYTES) {
        return TC_FAIL(size == 0 ? TC_ERR_INVALID : TC_ERR_LIMIT,
                       "'%s' must have 1 to %d numbers, in at most %d dimensions", name,
                       TC_NETWORK_MAX_BYTES, TC_NETWORK_MAX_RANK);
    }
    return define(graph, name, tensor);
}

static tc_status convert_constant(tc_onnx_graph *graph, const char *name)
{
    const Onnx__Attribute *value = tc_onnx_attribute(graph, "value"),
                          *list = tc_onnx_attribute(graph, "value_ints");
    if (value != NULL && value->tensor != NULL) {
        value->tensor->name = (char *)name;
        return define_constant(graph, name, value->tensor);
    }
    if (list == NULL) {
        return TC_FAIL(TC_ERR_INVALID, "it needs the attribute value or value_ints");
    }
    Onnx__Tensor *constant;
    TC_TRY(TC_ONNX_NEW(graph, constant, onnx__tensor));
    TC_TRY(TC_ARENA_NEW(&graph->arena, constant->dims, 1));
    constant->type = TC_ONNX_INT64;
    constant->integers = list->integers;
    constant->n_integers = list->n_integers;
    constant->dims[constant->n_dims++] = (int64_t)list->n_integers;
    return define_constant(graph, name, constant);
}

static tc_status convert_node(tc_onnx_graph *graph)
{
    const Onnx__Node *node = graph->node;
    bool has_one_output = node->n_outputs > 0;
    for (size_t i = 1; i < node->n_outputs; i++) {
        has_one_output &= node->outputs[i][0] == '\0';
    }
    if (!has_one_output || node->n_attributes > MAX_ATTRIBUTES) {
        return TC_FAIL(TC_ERR_INVALID, "it must have one output, and at most %d attributes",
                       MAX_ATTRIBUTES);
    }
    tc_onnx_operator *convert = operators[find_operator(node)].convert;
    if (convert == NULL) {
        return convert_constant(graph, node->outputs[0]);
    }
    tc_onnx_tensor tensor;
    TC_TRY(tc_onnx_input(graph, 0, &tensor));
    TC_TRY(convert(graph, &tensor));
    return define(graph, node->outputs[0], tensor);
}

/* A first dimension without a size is the batch, which is 1 here. */
static tc_status read_input(const Onnx__Declaration *input, tc_onnx_shape *shape)
{
    const Onnx__Declaration__TensorType *type = input->type != NULL ? input->type->tensor : NULL;
    if (type == NULL || type->type != TC_ONNX_FLOAT || type->shape == NULL ||
        type->shape->n_dims > TC_NETWORK_MAX_RANK) {
        return TC_FAIL(TC_ERR_INVALID,
                       "the input '%s' must be float32, with a shape of at most %d dimensions",
                       input->name, TC_NETWORK_MAX_RANK);
    }
    for (shape->rank = 0; shape->rank < type->shape->n_dims; shape->rank++) {
        int64_t size = type->shape->dims[shape->rank]->size;
        if (size <= 0 && shape->rank > 0) {
            return TC_FAIL(
                TC_ERR_INVALID,
                "dimension %zu of the input '%s' has no fixed size; only the first may vary",
                shape->rank, input->name);
        }
        shape->dims[shape->rank] = (uint32_t)TC_MIN(TC_MAX(size, 1), UINT32_MAX);
    }
    return TC_OK;
}

/* Older files list their weights among the inputs too. */
static tc_status define_given(tc_onnx_graph *graph, const Onnx__Graph *given, tc_onnx_shape *shape)
{
    for (size_t i = 0; i < given->n_initializers; i++) {
        TC_TRY(define_constant(graph, given->initializers[i]->name, given->initializers[i]));
    }
    const Onnx__Declaration *input = NULL;
    size_t count = 0;
    for (size_t i = 0; i < given->n_inputs; i++) {
        if (tc_map_find(&graph->names, tc_bytes_text(given->inputs[i]->name)) == TC_MAP_MISSING) {
            input = given->inputs[i];
            count++;
        }
    }
    if (input == NULL || count != 1 || given->n_outputs != 1) {
        return TC_FAIL(TC_ERR_INVALID,
                       "a model needs one input and one output, and this has %zu and %zu", count,
                       given->n_outputs);
    }
    TC_TRY(read_input(input, shape));
    return define(graph, input->name, (tc_onnx_tensor){.shape = *shape});
}

static tc_status convert_graph(tc_onnx_graph *graph, const Onnx__Graph *given, tc_buf *packed)
{
    if (given->n_nodes > MAX_NODES || given->n_initializers > MAX_NODES) {
        return TC_FAIL(TC_ERR_LIMIT, "a model has at most %d nodes, and as many weights' tensors",
                       MAX_NODES);
    }
    tc_onnx_shape shape;
    TC_TRY(check_operators(given));
    TC_TRY(define_given(graph, given, &shape));
    for (size_t i = 0; i < given->n_nodes; i++) {
        const Onnx__Node *node = graph->node = given->nodes[i];
        tc_status status = convert_node(graph);
        if (status != TC_OK) {
            return TC_FAIL(status, "%s '%s': %s", node->operation,
                           node->name[0] != '\0' || node->n_outputs == 0 ? node->name
                                                                         : node->outputs[0],
                           tc_last_error());
        }
    }
    size_t number = tc_map_find(&graph->names, tc_bytes_text(given->outputs[0]->name));
    if (number == TC_MAP_MISSING || graph->tensors.items[number].constant != NULL) {
        return TC_FAIL(TC_ERR_INVALID, "no node computes the output '%s'", given->outputs[0]->name);
    }
    Network__Network network = NETWORK__NETWORK__INIT;
    network.format = TC_NETWORK_FORMAT;
    network.input_shape = shape.dims;
    network.n_input_shape = shape.rank;
    network.steps = graph->steps.items;
    network.n_steps = graph->steps.count;
    network.output = graph->tensors.items[number].value;
    return tc_message_pack(&network.base, packed);
}

static tc_status convert_file(tc_onnx_graph *graph, tc_bytes file, tc_buf *packed)
{
    if (file.len > TC_MAX_ONNX_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "an ONNX file has at most %d MiB", TC_MAX_ONNX_BYTES >> 20);
    }
    void *message = NULL;
    graph->arena.limit_bytes = 2 * (size_t)TC_MAX_ONNX_BYTES;
    tc_status status = tc_message_unpack(&onnx__model__descriptor, file, &graph->arena, &message);
    const Onnx__Model *model = message;
    if (status == TC_ERR_LIMIT) {
        return status;
    }
    if (model == NULL || model->graph == NULL || model->n_operator_sets == 0) {
        return TC_FAIL(TC_ERR_INVALID, "it is not an ONNX model, or is cut short");
    }
    graph->arena.limit_bytes = 0;
    for (size_t i = 0; i < model->n_operator_sets; i++) {
        if (is_standard(model->operator_sets[i]->domain)) {
            graph->operator_set = model->operator_sets[i]->version;
        }
    }
    return convert_graph(graph, model->graph, packed);
}

tc_status tc_onnx_convert(tc_bytes file, tc_buf *packed)
{
    tc_onnx_graph graph = {0};
    tc_status status = convert_file(&graph, file, packed);
    tc_arena_free(&graph.arena);
    tc_map_free(&graph.names);
    TC_VEC_FREE(&graph.tensors);
    TC_VEC_FREE(&graph.steps);
    return status;
}
