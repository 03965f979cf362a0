"""Importing this makes the harness, the Python client and its generated messages importable."""

import os
import pathlib
import sys

sys.path.insert(0, str(pathlib.Path(__file__).absolute().parents[1] / "e2e"))
import harness  # noqa: E402

PATH = [str(harness.built("client/python")),
        str(harness.built("client/python/timecrypt/v1/timecrypt_pb2.py").parents[2])]
sys.path[:0] = PATH

# The tests start programs while gRPC has threads, and none of those goes on as a copy of Python.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
