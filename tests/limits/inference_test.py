"""The limits of ONNX files, models and infer: at each one, and just past it."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

import capped
from capped import MIB, harness, names, table, within
from wire import field

MOST_NUMBERS = 1 << 22
DOC_STRING = 6  # a field of ONNX's ModelProto


def chain(shape, *steps):
    """A model in which each step takes the last one's output.

    A step is an operator, and perhaps the shape of its weights, which are all 1, and attributes.
    """
    nodes, weights = [], {}
    for number, step in enumerate(steps):
        operator, size, attributes = (*step, None, None)[:3]
        inputs = [f"v{number}"] + ([str(size)] if size else [])
        nodes.append(helper.make_node(operator, inputs, [f"v{number + 1}"], **attributes or {}))
        if size and size not in weights:
            weights[size] = numpy_helper.from_array(np.ones(size, np.float32), str(size))
    graph = helper.make_graph(
        nodes, "synthetic", [helper.make_tensor_value_info("v0", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(f"v{len(nodes)}", TensorProto.FLOAT, None)],
        list(weights.values()))
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])


RELU, MEAN, FLATTEN = ("Relu",), ("GlobalAveragePool",), ("Flatten",)


class Heavy(capped.TestCase):
    def file_of(self, model):
        return self.write("m.onnx", model if type(model) is bytes else model.SerializeToString())

    def accepts(self, model, inputs, scores, places=([], ["--local"])):
        """The model must give these scores for that many ones, on the server and locally."""
        self.user.run("model", "add", "most", self.file_of(model))
        path = self.write("input.csv", names("1", inputs) + "\n")
        for flags in places:
            row, = self.user.rows("infer", "most", "--input", path, *flags)
            np.testing.assert_allclose([float(row[name]) for name in row if "score" in name],
                                       scores, rtol=1e-5)
        self.user.run("model", "remove", "most")

    def refuses(self, words, model):
        self.refused(words, "model", "add", "past", self.file_of(model))
        self.assertEqual(self.user.rows("model", "list"), [])

    @within(client=640)
    def test_the_bytes_of_a_file(self):
        def padded(size):
            model = chain([1, 1], RELU).SerializeToString()
            return model + field(DOC_STRING, b"x" * (size - len(model) - 5))

        most = padded(256 * MIB)
        self.assertEqual(len(most), 256 * MIB)
        self.accepts(most, 1, [1])
        self.refuses("256 MiB|268435456 bytes", padded(256 * MIB + 1))

    @within(client=768, server=256)
    def test_the_bytes_of_weights(self):
        """Each output's scale takes 4 more bytes."""
        def model(outputs):
            return chain([1, 8192], ("MatMul", (8192, outputs)))

        self.accepts(model(8187), 8192, [8192] * 8187)
        self.refuses("64 MiB", model(8188))

    def test_weights_in_other_files(self):
        model = chain([1, 2], ("MatMul", (2, 2)))
        weights, = model.graph.initializer
        self.write("weights", weights.raw_data)
        weights.ClearField("raw_data")
        weights.data_location = TensorProto.EXTERNAL
        weights.external_data.add(key="location", value="weights")
        self.refuses("other file", model)

    def test_steps(self):
        self.accepts(chain([1, 2], *[RELU] * 4096), 2, [1, 1])
        self.refuses("4096 steps", chain([1, 2], *[RELU] * 4097))
        self.accepts(chain([1, 1], *[("MatMul", (1, 1))] * (4096 // 6)), 1, [1])

    @within(client=256, server=384)
    def test_the_numbers_and_dimensions_of_a_tensor(self):
        self.accepts(chain([1, 1, MOST_NUMBERS], ("Conv", (1, 1, 1)), MEAN), MOST_NUMBERS, [1])
        self.refuses("4194304 numbers", chain([1, 1, MOST_NUMBERS + 1], MEAN))
        self.refuses("4194304 numbers", chain([1, 1, MOST_NUMBERS // 2 + 1], ("Conv", (2, 1, 1))))
        self.accepts(chain([1] + [2] * 7, RELU), 128, [1] * 128)
        self.refuses("8 dimensions", chain([1] + [2] * 8, RELU))

    def test_the_span_of_a_kernel(self):
        def model(span, kernel, dilations):
            return chain([1, 1, *span], ("Conv", (1, 1, *kernel), {"dilations": dilations}))

        for most, past in [
            (([2048], [2048], [1]), ([2049], [2049], [1])),
            (([2048], [2], [2047]), ([2049], [2], [2048])),
            (([32, 64], [32, 64], [1, 1]), ([3, 683], [3, 683], [1, 1])),
        ]:
            with self.subTest(most):
                self.accepts(model(*most), 2048, [np.prod(most[1])])
                self.refuses("2048 strides", model(*past))

    @within(client=256, server=256)
    def test_products(self):
        """Each of 512 × 8,192 outputs takes 256 × 32 of them."""
        shape, steps = [1, 256, 8192 + 31], [("Conv", (512, 256, 32)), MEAN, FLATTEN]
        self.accepts(chain(shape, *steps), 256 * (8192 + 31), [8192] * 512)
        self.refuses(r"2\^35 products", chain(shape, *steps, ("MatMul", (512, 1))))

    @within(client=512, server=512)
    def test_the_ciphertext_of_an_input(self):
        def model(layers):
            """Each layer sends and receives about 75 MiB."""
            return chain([1, 1, MOST_NUMBERS], *[("Conv", (1, 1, 1))] * layers, MEAN)

        self.accepts(model(54), MOST_NUMBERS, [1], places=[[]])
        self.refuses("4 GiB of ciphertext", model(55))

    @within(client=768)
    def test_bombs_in_a_file(self):
        graph, node, initializer = 7, 1, 5
        claims = chain([1, 2], ("MatMul", (2, 2)))
        claims.graph.initializer[0].dims[:] = [2**31, 2**31]
        for name, words, model in [
            ("nodes", "decodes to more", field(graph, field(node, b"") * 32 * MIB)),
            ("tensors", "decodes to more", field(graph, field(initializer, b"") * 32 * MIB)),
            ("claimed weights", "67108864 numbers", claims),
            ("input", "4194304 numbers", chain([1] + [2**22] * 7, RELU)),
            ("padding", "4194304 numbers",
             chain([1, 1, 1, 1], ("Conv", (1, 1, 1, 1), {"pads": [2**22] * 4}))),
            ("pooling", r"2\^29 numbers",
             chain([1, 1, 2048, 2048], ("MaxPool", None, {"kernel_shape": [1024, 1024]}))),
        ]:
            with self.subTest(name):
                self.refuses(words, model)

    @within(client=768)
    def test_buckets_and_printed_scores(self):
        def infer(model, buckets):
            return ("infer", model, "s", "--every", "1s", "--from", harness.rfc3339(0),
                    "--to", harness.rfc3339(buckets))

        most = 1 << 26
        self.user.load("s", table(1, 2, step=most - 1), "--precision", "s")
        self.user.run("model", "add", "one", self.file_of(chain([1, 1], RELU)))
        self.refused("67108864 buckets", *infer("one", most + 1), "--into", "labels")
        self.assertEqual(self.user.streams(), ["s"])
        self.user.run(*infer("one", most), "--into", "labels")
        self.assertEqual(harness.cells(self.user.export("labels"), "time"),
                         [harness.rfc3339(0), harness.rfc3339(most - 1)])

        self.user.run("model", "add", "wide", self.file_of(chain([1, 1], ("MatMul", (1, 1024)))))
        self.refused("67108864 scores", *infer("wide", most // 1024 + 1), "--format", "csv")
        printed = self.user.run(*infer("wide", most // 1024), "--format", "csv").stdout
        self.assertEqual((printed.count("\n"), printed.count(",")),
                         (1 + most // 1024, (1 + most // 1024) * (1024 + 2)))


if __name__ == "__main__":
    harness.main()
