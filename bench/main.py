"""Runs benchmarks, and prints a table and then one line of JSON.

Usage: main.py BAZEL_BIN NAME...

Each NAME is a module here with a function run(rig). TIMECRYPT_BENCH_SCALE, from 0 to 1, shrinks the
data for a quick trial.
"""

import importlib
import json
import os
import pathlib
import sys
import tempfile

from rig import Figure, Rig


def main() -> None:
    scale = float(os.environ.get("TIMECRYPT_BENCH_SCALE", "1"))
    figures: list[Figure] = []
    for name in sys.argv[2:]:
        with tempfile.TemporaryDirectory(prefix="timecrypt-bench") as scratch:
            rig = Rig(pathlib.Path(sys.argv[1]).resolve(), pathlib.Path(scratch), scale)
            figures += importlib.import_module(name).run(rig)
    if scale != 1:
        figures.append(Figure("scale", scale, "a trial on less data"))
    width = max(len(figure.name) for figure in figures)
    for figure in figures:
        print(f"{figure.name:{width}}  {figure.value:12.5g}  {figure.note}".rstrip())
    print(json.dumps({figure.name: float(f"{figure.value:.5g}") for figure in figures}))


if __name__ == "__main__":
    main()
