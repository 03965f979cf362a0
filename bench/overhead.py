"""The CPU time that cryptography adds to client and server, against the build in plain/.

The load is that of the paper's section 6: 100 threads, each with its own stream of 50 points a
second, write a chunk of 500 points and then ask four queries over random runs of their chunks.
A second figure has ranges that cut chunks, so that each query also opens the two at its ends.
"""

import concurrent.futures
import json
import os
import re
import shutil
import statistics
import subprocess
from dataclasses import dataclass

from rig import Figure, Rig

THREADS, QUERIES = 100, 4
ROUNDS = 50  # for each thread
PAIRS = 9
TIMEOUT_S = 600

Build = tuple[str, str]
ENCRYPTED = ("bench/load/timecrypt-bench", "server/timecryptd")
PLAIN = ("bench/plain/timecrypt-bench", "bench/plain/timecryptd")


@dataclass
class Cost:
    """Microseconds of CPU time for a round: one write and its queries."""

    client: float
    server: float

    @property
    def total(self) -> float:
        return self.client + self.server


def measure(rig: Rig, build: Build, mix: str, seed: int) -> Cost:
    """Runs a fixed amount of work on a new server, so that both builds do just the same."""
    rounds = THREADS * max(2, round(ROUNDS * rig.scale))
    with rig.server("--metrics", "127.0.0.1:0", program=build[1]) as server:
        log = (server.data.parent / "log").read_text()
        metrics = re.findall(r"monitoring address=(\S+)", log)[0]
        flags = (f"--server {server.address} --metrics {metrics} --threads {THREADS} --bulk "
                 f"--interval 20ms --window 10s --points 500 --queries {QUERIES} --mix {mix} "
                 f"--operations {rounds * (1 + QUERIES)} --seed {seed} --format json")
        # The user's own settings, such as an authority, are not for this server.
        env = {"TMPDIR": str(rig.scratch)}
        env |= {name: os.environ[name] for name in ["TIMECRYPT_PORTABLE"] if name in os.environ}
        report = json.loads(subprocess.run(
            [rig.program(build[0]), *flags.split()], env=env, check=True, stdout=subprocess.PIPE,
            timeout=TIMEOUT_S).stdout)
    shutil.rmtree(server.data)
    return Cost(*(report[side]["cpu_seconds"] * 1e6 / rounds for side in ("client", "servers")))


def compare(rig: Rig, mix: str) -> list[tuple[Cost, Cost]]:
    """Pairs of an encrypted and a plain run, side by side. A processor's speed can drift by more
    than the difference between them, and this way it drifts for both."""
    pairs = []
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        for seed in range(PAIRS):
            order = (ENCRYPTED, PLAIN) if seed % 2 == 0 else (PLAIN, ENCRYPTED)
            runs = {build: pool.submit(measure, rig, build, mix, seed) for build in order}
            pairs.append((runs[ENCRYPTED].result(), runs[PLAIN].result()))
    return pairs


def overhead(name: str, pairs: list[tuple[Cost, Cost]]) -> Figure:
    percents = [100 * (encrypted.total / plain.total - 1) for encrypted, plain in pairs]
    low, median, high = statistics.quantiles(percents, method="inclusive")
    return Figure(name, median, f"quartiles {low:.1f} and {high:.1f}, range {min(percents):.1f} "
                                f"to {max(percents):.1f}, over {len(pairs)} pairs")


def round_cost(name: str, costs: list[Cost]) -> Figure:
    return Figure(name, statistics.median(cost.total for cost in costs),
                  f"client {statistics.median(cost.client for cost in costs):.0f}, "
                  f"server {statistics.median(cost.server for cost in costs):.0f}")


def run(rig: Rig) -> list[Figure]:
    figures = []
    for prefix, mix in ("", "aligned"), ("unaligned_", "long"):
        pairs = compare(rig, mix)
        figures += [
            overhead(f"{prefix}encryption_overhead_percent", pairs),
            round_cost(f"{prefix}encrypted_round_cpu_us", [pair[0] for pair in pairs]),
            round_cost(f"{prefix}plain_round_cpu_us", [pair[1] for pair in pairs]),
        ]
    return figures
