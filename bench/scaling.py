"""How import and query costs grow with ten times the data, as ratios in one run.

Usage: scaling.py TIMECRYPT TIMECRYPTD

The data is synthetic: a random walk with two decimals, one point a second.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field

SIZES = (3_000_000, 30_000_000)
FIRST_SECOND = 1_600_000_000
QUERIES = 41


@dataclass
class Measured:
    points: int
    import_seconds: float = 0
    import_peak_mb: float = 0
    mean_ms: list[float] = field(default_factory=list)


def write_walk(path: str, points: int) -> None:
    """One day of values is repeated, since making them costs more than importing them."""
    generator = random.Random(1)
    cents, day = 0, []
    for _ in range(86_400):
        cents += generator.randint(-50, 50)
        day.append(f",{cents / 100:.2f}\n")
    with open(path, "w", encoding="ascii") as file:
        file.write("time,value\n")
        for first in range(0, points, len(day)):
            seconds = range(FIRST_SECOND + first, FIRST_SECOND + points)
            file.write("".join(f"{second}{value}" for second, value in zip(seconds, day)))


def timed(command: list[str]) -> tuple[float, float, str]:
    """Runs a command, and returns its seconds, its peak memory in MB and its output."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6, output


def time_mean(timecrypt: str, points: int) -> float:
    """A whole command, over a range that cuts a window at each end."""
    ends = [time.strftime("%FT%TZ", time.gmtime(FIRST_SECOND + at)) for at in (1, points - 1)]
    seconds, _, output = timed([timecrypt, "query", f"s{points}", "--stats", "mean,count",
                                "--from", ends[0], "--to", ends[1], "--format", "csv"])
    if not output.endswith(f",{points - 2}\n"):
        sys.exit(f"wrong answer: {output}")
    return seconds * 1000


def measure(timecrypt: str, work: str) -> list[Measured]:
    results = [Measured(points) for points in SIZES]
    timed([timecrypt, "init"])
    for result in results:
        write_walk(f"{work}/walk.csv", result.points)
        result.import_seconds, result.import_peak_mb, _ = timed(
            [timecrypt, "import", f"s{result.points}", f"{work}/walk.csv"])
    for _ in range(QUERIES):
        for result in results:
            result.mean_ms.append(time_mean(timecrypt, result.points))
    return results


def report(small: Measured, large: Measured) -> None:
    print(f"{'points':>12} {'import s':>9} {'import MB':>10} {'mean ms':>8}")
    for result in (small, large):
        print(f"{result.points:>12,} {result.import_seconds:>9.2f} "
              f"{result.import_peak_mb:>10.0f} {statistics.median(result.mean_ms):>8.1f}")
    print(json.dumps({
        "import_time_ratio": round(large.import_seconds / small.import_seconds, 2),
        "import_peak_mb": round(large.import_peak_mb),
        "mean_time_ratio": round(statistics.median(large.mean_ms)
                                 / statistics.median(small.mean_ms), 2),
    }))


def main(timecrypt: str, timecryptd: str) -> None:
    with tempfile.TemporaryDirectory() as work, subprocess.Popen(
            [timecryptd, "--data", f"{work}/data", "--listen", "127.0.0.1:0"],
            stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr is not None
            os.environ["TIMECRYPT_SERVER"] = server.stderr.readline().split("=")[-1].strip()
            os.environ["TIMECRYPT_HOME"] = f"{work}/home"
            report(*measure(timecrypt, work))
        finally:
            server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
