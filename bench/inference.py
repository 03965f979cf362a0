"""Encrypted inference: bytes, and the processor's time on each side, for one input.

TIMECRYPT_TEST_DATA may hold models/ with the real digits and activities. Without it, models of the
same shapes have synthetic weights and inputs, and no accuracy is reported.
"""

import gzip
import math
import os
import pathlib
import statistics
import subprocess
from unittest import mock

import numpy as np
from numpy.typing import NDArray

import networks
from lab import experiment
from rig import Figure, Rig

Numbers = NDArray[np.float64]
BATCH = 64
DATA = pathlib.Path(os.environ.get("TIMECRYPT_TEST_DATA", "."), "models")


def measure(rig: Rig, model: bytes, inputs: Numbers, batch: int,
            portable: bool = False) -> tuple[dict[str, float], Numbers]:
    """The figures and the scores. Only the client is `portable`."""
    directory = rig.directory("model")
    (directory / "model.onnx").write_bytes(model)
    inputs.tofile(directory / "inputs")
    with rig.server() as server, mock.patch.dict(os.environ, TIMECRYPT_PORTABLE=str(int(portable))):
        figures = experiment(rig, "inference", "", server.address, str(directory), str(batch),
                             str(server.process.pid))
    return ({figure.name: figure.value for figure in figures},
            np.fromfile(directory / "scores").reshape(len(inputs), -1))


def named(prefix: str, figures: dict[str, float], note: str) -> list[Figure]:
    return [Figure(f"{prefix}_kilobytes", figures.pop("kilobytes"), note),
            *(Figure(f"{prefix}_{name}", value) for name, value in figures.items())]


def synthetic(count: int, size: int) -> Numbers:
    return np.random.default_rng(2).standard_normal((count, size))


def digits(rig: Rig) -> list[Figure]:
    def read(name: str, header: int) -> Numbers:
        content = gzip.decompress((DATA / f"t10k-{name}").read_bytes())
        return np.frombuffer(content[header:], np.uint8).astype(np.float64)

    count, is_real = math.ceil(10_000 * rig.scale), DATA.is_dir()
    model = (DATA / "mnist-8.onnx").read_bytes() if is_real else networks.mnist()
    images = (read("images-idx3-ubyte.gz", 16).reshape(-1, 784)[:count] if is_real
              else synthetic(count, 784))
    alone, scores = measure(rig, model, images, 1)
    if is_real:
        right = scores.argmax(1) == read("labels-idx1-ubyte.gz", 8)[:count]
        alone["right_percent"] = 100 * right.mean()
    pairs = [[measure(rig, model, images[:500], 1, portable)[0]["client_ms"]
              for portable in (True, False)] for _ in range(3)]
    return [*named("mnist", alone, "one digit at a time" + ("" if is_real else "; synthetic")),
            Figure("mnist_in_batches_kilobytes",
                   measure(rig, model, images[:10 * BATCH], BATCH)[0]["kilobytes"]),
            Figure("client_speedup", statistics.median(slow / fast for slow, fast in pairs),
                   "for those digits, over the portable build")]


def activities(rig: Rig) -> list[Figure]:
    model, windows, labels = networks.activity(), synthetic(40, 600), []
    if DATA.is_dir():
        model = (DATA / "basicmotions-cnn.onnx").read_bytes()
        lines = (DATA / "BasicMotions_TEST.ts").read_text().split("@data\n")[1].split()
        windows = np.array([line.replace(":", ",").split(",")[:-1] for line in lines], np.float64)
        labels = [["Standing", "Running", "Walking", "Badminton"].index(line.split(":")[-1])
                  for line in lines]
    figures, scores = measure(rig, model, np.resize(windows, (20 * BATCH, 600)), BATCH)
    if labels:
        figures["right_of_40"] = (scores[:40].argmax(1) == labels).sum()
    figures["alone_kilobytes"] = measure(rig, model, windows, 1)[0]["kilobytes"]
    return named("activity", figures, f"in batches of {BATCH}" + ("" if labels else "; synthetic"))


def operations(rig: Rig) -> list[Figure]:
    figures = experiment(rig, "lattice", "on one polynomial")
    transforms = [figure.value for figure in figures if figure.name.startswith("ntt")]
    figures.insert(0, Figure("ntt_speedup", transforms[0] / transforms[-1],
                             "the build that is chosen, over the portable one"))
    if os.environ.get("TIMECRYPT_NODE_SEAL"):
        lines = subprocess.check_output(
            [os.environ["TIMECRYPT_NODE"], pathlib.Path(__file__).with_name("seal.js"),
             os.environ["TIMECRYPT_NODE_SEAL"]], text=True).splitlines()
        figures += [Figure(f"{name}_node_seal_us", float(value), "WebAssembly")
                    for value, name in map(str.split, lines)]
    return figures


def run(rig: Rig) -> list[Figure]:
    vgg16 = measure(rig, networks.vgg16(), synthetic(3, 3 * 32 * 32), 1)[0]
    return [*digits(rig), *activities(rig), *named("vgg16", vgg16, "32 x 32, synthetic"),
            *operations(rig)]
