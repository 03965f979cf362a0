"""How costs grow with ten times the data, and within a window, as ratios in one run.

The data is synthetic: a random walk with two decimals, one point a second. Each size has its own
server, and the times are of whole commands.
"""

import contextlib
import os
import pathlib
import random
import statistics
import subprocess
import time
from dataclasses import dataclass

from lab import on_new_server
from rig import Figure, Rig, Server, peak_mb

SIZES = {"small": 3_000_000, "large": 30_000_000}
FIRST_SECOND = 1_600_000_000
QUERIES = 41
CACHE_MB = 16


@dataclass
class Done:
    seconds: float
    peak_mb: float
    output: str


@dataclass
class Subject:
    rig: Rig
    server: Server
    home: str
    points: int

    def command(self, *arguments: str) -> Done:
        command = [self.rig.program("client/cli/timecrypt"), *arguments]
        settings = {"TIMECRYPT_HOME": self.home, "TIMECRYPT_SERVER": self.server.address}
        log = self.rig.scratch / "command.log"
        start = time.perf_counter()
        with log.open("wb") as errors, subprocess.Popen(
                command, env=os.environ | settings, stdout=subprocess.PIPE, stderr=errors,
                text=True) as process:
            assert process.stdout is not None
            output = process.stdout.read()
            _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode != 0:
            raise RuntimeError(f"{' '.join(command)}: {log.read_text()}")
        return Done(time.perf_counter() - start, usage.ru_maxrss / 1024, output)

    def load(self) -> Done:
        path = self.rig.scratch / "walk.csv"
        write_walk(path, self.points)
        return self.command("import", "walk", str(path))

    def query_ms(self, stat: str, *flags: str) -> float:
        """Over a range that cuts a window at each end."""
        ends = [time.strftime("%FT%TZ", time.gmtime(FIRST_SECOND + at))
                for at in (1, self.points - 1)]
        done = self.command("query", "walk", "--stats", f"{stat},count", "--from", ends[0],
                            "--to", ends[1], "--format", "csv", *flags)
        count = sum(int(line.split(",")[-1]) for line in done.output.splitlines()[1:])
        if count != self.points - 2:
            raise RuntimeError(f"{stat} covers {count} points, not {self.points - 2}")
        return done.seconds * 1000

    def server_peak_mb(self) -> float:
        """Once it has served every node of the index, and every point."""
        self.query_ms("mean", "--every", "1h")
        self.query_ms("median", "--every", "1d")
        return peak_mb(self.server.process)


def write_walk(path: pathlib.Path, points: int) -> None:
    """One day of values is repeated, since making them costs more than importing them."""
    generator = random.Random(1)
    cents, day = 0, []
    for _ in range(86_400):
        cents += generator.randint(-50, 50)
        day.append(f",{cents / 100:.2f}\n")
    with path.open("w", encoding="ascii") as file:
        file.write("time,value\n")
        for first in range(0, points, len(day)):
            seconds = range(FIRST_SECOND + first, FIRST_SECOND + points)
            file.write("".join(f"{second}{value}" for second, value in zip(seconds, day)))


def by_size(name: str, values: list[float]) -> list[Figure]:
    return [Figure(name.format(size), value) for size, value in zip(SIZES, values)]


def run(rig: Rig) -> list[Figure]:
    with contextlib.ExitStack() as stack:
        subjects = [Subject(rig, stack.enter_context(rig.server("--cache", f"{CACHE_MB}M")),
                            rig.new_home(), max(int(points * rig.scale), 3))
                    for points in SIZES.values()]
        imports = [subject.load() for subject in subjects]
        runs = [[subject.query_ms("mean") for subject in subjects] for _ in range(QUERIES)]
        peaks_mb = [subject.server_peak_mb() for subject in subjects]
    return [
        Figure("import_time_ratio", imports[1].seconds / imports[0].seconds,
               "30 million points against 3 million"),
        *by_size("import_{}_s", [done.seconds for done in imports]),
        Figure("import_peak_mb", max(done.peak_mb for done in imports)),
        Figure("mean_time_ratio", statistics.median(large / small for small, large in runs)),
        *by_size("mean_{}_ms", [statistics.median(times) for times in zip(*runs)]),
        Figure("server_memory_over_caches_mb", max(peaks_mb) - CACHE_MB,
               f"peak resident memory with --cache {CACHE_MB}M, less that"),
        *by_size("server_peak_{}_mb", peaks_mb),
        *on_new_server(rig, "late_flush", "10,000 streams: flushes 96 to 100 against 2 to 6"),
    ]
