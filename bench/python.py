"""The Python package against the C library, on 10 million synthetic points at 1 Hz.

The two take turns. Each opens the stream and reads it all, on a connection that has been used.
"""

import importlib
import math
import os
import pathlib
import statistics
import sys
import time

import numpy as np
import pandas as pd  # type: ignore[import]

from lab import experiment
from rig import Figure, Rig

RUNS = 11


def run(rig: Rig) -> list[Figure]:
    sys.path.insert(0, str(pathlib.Path(__file__).parents[1] / "client/python/package"))
    os.environ["TIMECRYPT_LIBRARY"] = rig.program("client/libtimecrypt.so")
    os.environ["TIMECRYPT_HOME"] = rig.new_home()
    timecrypt = importlib.import_module("timecrypt")
    count = math.ceil(10_000_000 * rig.scale)
    cents = np.random.default_rng(1).normal(0, 100, count).round().cumsum()
    frame = pd.DataFrame({"v": cents / 100},
                         pd.date_range("2023-01-01", periods=count, freq="s", tz="UTC"))
    runs = []
    with rig.server() as server, timecrypt.connect(server.address) as db:
        began = time.perf_counter()
        db.write("walk", frame)
        write_s = time.perf_counter() - began
        for _ in range(RUNS):
            began = time.perf_counter()
            read = db.read("walk")
            python_ms = (time.perf_counter() - began) * 1000
            if not read.equals(frame):
                raise RuntimeError("the points differ")
            del read
            in_c = experiment(rig, "scan", "", server.address)
            runs.append([python_ms, *(figure.value for figure in in_c)])
    return [
        Figure("python_read_ratio", statistics.median(ours / c for ours, c, _ in runs),
               "into a DataFrame, over the C scan into arrays"),
        Figure("python_read_keeping_nothing_ratio",
               statistics.median(ours / c for ours, _, c in runs),
               "over a C scan that keeps no point"),
        *(Figure(name, statistics.median(times)) for name, times in zip(
            ["python_read_ms", "c_scan_ms", "c_scan_keeping_nothing_ms"], zip(*runs))),
        Figure("python_write_mpoints_per_s", count / write_s / 1e6)]
