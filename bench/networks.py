"""ONNX models of known shapes, with synthetic weights."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper  # type: ignore[import]


class Chain:
    """A model in which each node feeds the next."""

    def __init__(self, *shape: int) -> None:
        self.shape, self.channels = shape, shape[0]
        self.nodes: list[Any] = []
        self.weights: list[Any] = []
        self.random = np.random.default_rng(1)

    def add(self, operator: str, *weights: int, **attributes: Any) -> None:
        """`weights` is the shape of its second input, if it has one."""
        number = len(self.nodes)
        inputs = [f"v{number}", f"w{number}"] if weights else [f"v{number}"]
        self.nodes.append(helper.make_node(operator, inputs, [f"v{number + 1}"], **attributes))
        if weights:
            self.weights.append(numpy_helper.from_array(
                self.random.standard_normal(weights).astype(np.float32), inputs[1]))

    def conv(self, outputs: int, kernel: int, pad: int, pool: int) -> None:
        rank = len(self.shape) - 1
        self.add("Conv", outputs, self.channels, *[kernel] * rank, pads=[pad] * 2 * rank)
        self.add("Relu")
        if pool > 1:
            self.add("MaxPool", kernel_shape=[pool] * rank, strides=[pool] * rank)
        self.channels = outputs

    def finish(self, *widths: int) -> bytes:
        """Ends it with dense layers from each width to the next."""
        self.add("Flatten")
        for layer, (inputs, outputs) in enumerate(zip(widths, widths[1:])):
            if layer > 0:
                self.add("Relu")
            self.add("MatMul", inputs, outputs)
        graph = helper.make_graph(
            self.nodes, "synthetic",
            [helper.make_tensor_value_info("v0", TensorProto.FLOAT, [1, *self.shape])],
            [helper.make_tensor_value_info(f"v{len(self.nodes)}", TensorProto.FLOAT, None)],
            self.weights)
        return bytes(helper.make_model(graph).SerializeToString())


def mnist() -> bytes:
    chain = Chain(1, 28, 28)
    chain.conv(8, 5, pad=2, pool=2)
    chain.conv(16, 5, pad=2, pool=3)
    return chain.finish(256, 10)


def activity() -> bytes:
    chain = Chain(6, 100)
    chain.conv(16, 5, pad=0, pool=2)
    chain.conv(32, 5, pad=0, pool=44)
    return chain.finish(32, 4)


def vgg16() -> bytes:
    """For images of 32 x 32."""
    chain = Chain(3, 32, 32)
    for outputs, layers in [(64, 2), (128, 2), (256, 3), (512, 3), (512, 3)]:
        for layer in range(layers):
            chain.conv(outputs, 3, pad=1, pool=2 if layer == layers - 1 else 1)
    return chain.finish(512, 512, 512, 10)
