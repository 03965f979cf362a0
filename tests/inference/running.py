"""What the tests of inference share."""

import numpy as np

import harness
import reference


def scores_of(row):
    return [float(cell or "nan") for name, cell in row.items() if name.startswith("score")]


def small_model(seed=0):
    """It takes two channels of 10 points, and gives 3 scores."""
    normal = np.random.default_rng(seed).standard_normal
    return reference.model(
        ["batch", 2, 10],
        [("Conv", "x w b", "c"), ("Relu", "c", "r"), ("Flatten", "r", "f"), ("MatMul", "f m", "y")],
        w=normal((4, 2, 3)), b=normal(4), m=normal((32, 3)))


class Running:
    """For a harness.TestCase."""

    def add(self, name, model, user=None, **keywords):
        content = model if isinstance(model, bytes) else model.SerializeToString()
        return (user or self.user).run("model", "add", name, self.write("model.onnx", content),
                                       **keywords)

    def input_file(self, inputs):
        return self.write("inputs.csv", "".join(
            ",".join(map(repr, np.ravel(one).tolist())) + "\n" for one in inputs))

    def infer(self, name, inputs, *flags, user=None, **keywords):
        return [scores_of(row) for row in (user or self.user).rows(
            "infer", name, "--input", self.input_file(inputs), *flags, **keywords)]

    def assert_is_reference(self, name, model, inputs, **keywords):
        got = self.infer(name, inputs, **keywords)
        self.assert_same_list(got, [reference.scores(model, one) for one in inputs])
        return got


class TestCase(Running, harness.TestCase):
    pass
