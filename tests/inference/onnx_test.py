"""What models compute: against an integer reference, real data, and ONNX's own test cases."""

import gzip
import pathlib

import numpy as np
import onnx
from onnx import numpy_helper

import harness
import reference
import running

CASES = pathlib.Path("/usr/share/libonnx-testdata/data")
LINEAR = {"Conv", "Gemm", "MatMul"}
SUPPORTED = LINEAR | {"Add", "Relu", "MaxPool", "AveragePool", "GlobalMaxPool", "GlobalAveragePool",
                      "BatchNormalization", "Flatten", "Reshape", "Concat", "Softmax"}
normal = np.random.default_rng(1).standard_normal


class ReferenceTest(running.TestCase):
    def test_synthetic_models_equal_the_integer_reference(self):
        models = {
            "strided": reference.model(
                [1, 3, 17, 23],
                [("Conv", "x w b", "c", {"strides": [2, 3], "pads": [1, 2, 0, 1]}),
                 ("Relu", "c", "r"), ("Conv", "r v", "d", {"pads": [2] * 4, "dilations": [2, 2]}),
                 ("Add", "d r", "a"), ("Concat", "a c", "j", {"axis": 1}),
                 ("AveragePool", "j", "p", {"kernel_shape": [2, 2], "strides": [2, 2]}),
                 ("Flatten", "p", "f"), ("Gemm", "f m n", "y", {"transB": 1})],
                w=normal((5, 3, 3, 4)), b=normal(5), v=normal((5, 5, 3, 3)), m=normal((7, 160)),
                n=normal(7)),
            "long": reference.model(
                ["batch", 1, 5000],
                [("Conv", "x w", "c", {"strides": [4]}), ("Relu", "c", "r"),
                 ("MaxPool", "r", "p", {"kernel_shape": [5], "strides": [5]}),
                 ("MatMul", "p m", "y")], w=normal((4, 1, 33)), m=normal((248, 2)))}
        for name, model in models.items():
            with self.subTest(name):
                self.add(name, model)
                size = 3 * 17 * 23 if name == "strided" else 5000
                inputs = [normal(size), normal(size) * 1e9, np.zeros(size), np.ones(size)]
                got = self.assert_is_reference(name, model, inputs)
                self.assertEqual(self.infer(name, inputs, "--local"), got)
                self.assertEqual(self.infer(name, inputs, env={"TIMECRYPT_PORTABLE": "1"}), got)

    def test_digits(self):
        def read(name, header):
            content = gzip.decompress(harness.data_file(f"models/t10k-{name}").read_bytes())
            return np.frombuffer(content[header:], np.uint8)

        images = read("images-idx3-ubyte.gz", 16).reshape(-1, 784)[::20]
        model = onnx.load(str(harness.data_file("models/mnist-8.onnx")))
        self.add("mnist", model)
        got = self.assert_is_reference("mnist", model, images)
        right = np.argmax(got, 1) == read("labels-idx1-ubyte.gz", 8)[::20]
        self.assertGreaterEqual(right.mean(), 0.988)

    def test_activities_from_a_stream(self):
        lines = harness.data_file("models/BasicMotions_TEST.ts").read_text().split("@data\n")[1]
        windows = [line.split(":") for line in lines.split()]
        points = np.array([[part.split(",") for part in window[:-1]] for window in windows], float)
        rows = points.transpose(0, 2, 1).reshape(-1, 6).tolist()
        self.user.load("watch", "time,ax,ay,az,gx,gy,gz\n" + "".join(
            f"{1700000000000 + 100 * i},{','.join(map(repr, row))}\n"
            for i, row in enumerate(rows)))
        model = onnx.load(str(harness.data_file("models/basicmotions-cnn.onnx")))
        self.add("activity", model)
        got = self.user.rows("infer", "activity", "watch", "--every", "10s")
        classes = ["Standing", "Running", "Walking", "Badminton"]
        self.assertEqual([classes[int(row["class"])] for row in got], [w[-1] for w in windows])
        self.assert_same_list(list(map(running.scores_of, got)),
                              [reference.scores(model, one) for one in points])


def tensor(path):
    return numpy_helper.to_array(onnx.load_tensor(str(path)))


def conformance_cases():
    """Each as a model whose inputs but the first are constants, that input, and the output."""
    for path in sorted([*CASES.glob("node/*/model.onnx"), *CASES.glob("pytorch-*/*/model.onnx")]):
        model = onnx.load(str(path))
        graph, data = model.graph, path.parent / "test_data_set_0"
        if not {node.op_type for node in graph.node} <= SUPPORTED or len(graph.output) != 1:
            continue
        given = [tensor(one) for one in sorted(data.glob("input_*.pb"))]
        for declared, value in zip(graph.input[1:], given[1:]):
            graph.initializer.append(numpy_helper.from_array(value, declared.name))
        if given[0].dtype == np.float32 and 0 < given[0].size < 100000:
            yield path.parent.name, model, given[0], tensor(data / "output_0.pb").ravel()


class ConformanceTest(running.TestCase):
    def test_onnx_s_own_cases(self):
        refused, passed = {}, 0
        for number, (name, model, given, wanted) in enumerate(conformance_cases()):
            with self.subTest(name):
                done = self.add(f"m{number}", model, code=(0, harness.USAGE))
                if done.returncode != 0:
                    refused[name] = done.stderr
                    continue
                rounds = any(node.op_type in LINEAR for node in model.graph.node)
                np.testing.assert_allclose(self.infer(f"m{number}", [given])[0], wanted, rtol=0,
                                           atol=(0.02 if rounds else 1e-5) * np.abs(wanted).max())
                passed += 1
        for name, message in refused.items():
            self.assertRegex(message, "one or two dimensions more|must be one matrix", name)
        self.assertGreater(passed, 120)


class RefusalTest(running.TestCase):
    def assert_refused(self, model, *words):
        message = self.add("bad", model, code=harness.USAGE).stderr
        for word in ("model.onnx", *words):
            self.assertIn(word, message)
        self.assertEqual(self.user.rows("model", "list"), [])

    def test_other_operators_are_all_named(self):
        self.assert_refused(reference.model([1, 4], [("LSTM", "x", "a"), ("Tanh", "a", "y")]),
                            "LSTM, Tanh", "Conv")

    def test_malformed_files(self):
        whole = running.small_model().SerializeToString()
        for content in (b"", b"time,v\n1,2\n", whole[:len(whole) // 2], bytes(1000)):
            self.assert_refused(content, "not an ONNX model")

    def test_unsound_graphs(self):
        model = reference.model
        self.assert_refused(model([1, 4], [("Relu", "z", "y")]), "'z'")
        self.assert_refused(model([1, 4], [("Relu", "y", "y")]), "'y'")
        self.assert_refused(model([1, "length"], [("Relu", "x", "y")]), "no fixed size")
        self.assert_refused(model([1, 4], [("MatMul", "x w", "y")], w=normal((5, 2))), "MatMul")
        self.assert_refused(model([4, 4], [("MatMul", "x x", "y")]), "MatMul", "not computed")
        self.assert_refused(model([1, 1], [("Gemm", "x w", "y")], w=np.full((1, 1), np.nan)),
                            "finite")
        self.assert_refused(model([1, 1, 4], [("Conv", "x w", "y", {"strides": [0]})],
                                  w=normal((1, 1, 2))), "strides")

    def test_limits(self):
        model = reference.model
        self.assert_refused(model([1, 2**20, 2**20], [("Relu", "x", "y")]), "at most 4194304")
        self.assert_refused(model([1, 4], [("Relu", f"v{i}" if i else "x", f"v{i + 1}")
                                           for i in range(4097)]), "at most 4096")
        self.assert_refused(
            model([1, 1, 2000, 2000], [("MaxPool", "x", "y", {"kernel_shape": [1000, 1000]})]),
            "at most")
        with open(self.directory / "huge.onnx", "wb") as huge:
            huge.truncate(2**28 + 1)
        done = self.user.run("model", "add", "huge", huge.name, code=harness.USAGE)
        self.assertIn("huge.onnx", done.stderr)


if __name__ == "__main__":
    harness.main()
