"""Makes ONNX models, and runs them in plain integers as docs/inference-specification.md says.

It shares nothing with the product, and has only the attributes that the tests' models use.
"""

import itertools

import numpy as np
from onnx import TensorProto, helper, numpy_helper


def model(shape, nodes, opset=13, **constants):
    """Each node is an operator, its inputs' names, its output's, and perhaps attributes.

    The input is x, and the output is the last node's.
    """
    graph = helper.make_graph(
        [helper.make_node(op, inputs.split(), [output], **dict(*rest))
         for op, inputs, output, *rest in nodes], "synthetic",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(nodes[-1][2], TensorProto.FLOAT, None)],
        [numpy_helper.from_array(value.astype(np.float32) if value.dtype.kind == "f" else value,
                                 name) for name, value in constants.items()])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])


def quantized(numbers, most):
    largest = np.abs(numbers).max()
    return np.rint(numbers / (largest or 1) * most).astype(np.int64), largest / most


def quantized_weights(by_output):
    pairs = [quantized(weights, 127) for weights in by_output]
    return (np.array([weights for weights, _ in pairs]),
            np.array([scale for _, scale in pairs], np.float32).astype(float))


def taps(x, kernel, attributes, padding):
    """For each place in the kernel, what it reads at every position."""
    strides = attributes.get("strides", [1] * len(kernel))
    dilations = attributes.get("dilations", [1] * len(kernel))
    pads = attributes.get("pads", [0] * 2 * len(kernel))
    if attributes.get("auto_pad") == b"SAME_UPPER":
        pads = [(k - 1) // 2 for k in kernel] + [k // 2 for k in kernel]
    x = np.pad(x, [(0, 0), (0, 0), *zip(pads, pads[len(kernel):])], constant_values=padding)
    for tap in itertools.product(*map(range, kernel)):
        yield tap, x[(..., *(slice(t * d, size - (k - 1 - t) * d, s) for t, k, d, s, size
                             in zip(tap, kernel, dilations, strides, x.shape[2:])))]


def conv(attributes, x, weights, bias=None):
    x, unit = quantized(x, 255)
    weights, scales = quantized_weights(weights)
    sums = sum(np.einsum("mc,nc...->nm...", weights[(..., *tap)], read)
               for tap, read in taps(x, weights.shape[2:], attributes, 0))
    by_channel = (-1, *[1] * (x.ndim - 2))
    y = sums * (scales * unit).reshape(by_channel)
    return y if bias is None else y + bias.reshape(by_channel)


def dense(attributes, x, weights, bias=0):
    x, unit = quantized(x, 255)
    weights, scales = quantized_weights(weights if attributes.get("transB") else weights.T)
    return x @ weights.T * (scales * unit) + bias


def average(reads):
    return sum(reads) / len(reads)


OPERATORS = {
    "Conv": conv, "Gemm": dense, "MatMul": dense,
    "Add": lambda _, a, b: a + b,
    "Relu": lambda _, x: np.maximum(x, 0),
    "MaxPool": lambda a, x: np.max([r for _, r in taps(x, a["kernel_shape"], a, -np.inf)], 0),
    "AveragePool": lambda a, x: average([r for _, r in taps(x, a["kernel_shape"], a, 0)]),
    "GlobalAveragePool": lambda _, x: average([r for _, r in taps(x, x.shape[2:], {}, 0)]),
    "Flatten": lambda _, x: x.reshape(len(x), -1),
    "Reshape": lambda _, x, shape: x.reshape(shape.astype(int)),
    "Concat": lambda a, *parts: np.concatenate(parts, a["axis"]),
}


def scores(network, numbers):
    graph = network.graph
    values = {one.name: numpy_helper.to_array(one).astype(float) for one in graph.initializer}
    given = next(one for one in graph.input if one.name not in values)
    values[given.name] = np.reshape(
        numbers, [dim.dim_value or 1 for dim in given.type.tensor_type.shape.dim]).astype(float)
    for node in graph.node:
        attributes = {one.name: helper.get_attribute_value(one) for one in node.attribute}
        values[node.output[0]] = OPERATORS[node.op_type](attributes, *map(values.get, node.input))
    return values[graph.output[0].name].ravel().tolist()
