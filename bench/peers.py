"""TimeCrypt against VictoriaMetrics and ClickHouse, on the same synthetic data and questions.

A ratio above 1 is in TimeCrypt's favour, except for sizes. Every load goes to a new server, with no
other running, so that none pays for another's merges. compare/ has the workloads, the questions and
the timing, except that of whole commands.
"""

import contextlib
import dataclasses
import json
import math
import os
import pathlib
import statistics
import subprocess
import time
from collections.abc import Sequence

from lab import late_point
from rig import Figure, Rig
from stores import Store, clickhouse, duckdb, request, timecrypt, victoria

BULK_RUNS = 5
TEXT_RUNS = 3
COMMAND_RUNS = 21
QUERY_RUNS = 15
ALSO_COLD = {"long_range", "short_range"}
NEED_POINTS = {"short_range", "median", "export"}  # so a rollup is of no use
DUCKDB = os.environ.get("TIMECRYPT_BENCH_DUCKDB")  # a Python that has it
CURL = ["curl", "--silent", "--show-error", "--fail", "--noproxy", "127.0.0.1"]

# For each workload: a figure's name, the question and a description.
QUESTIONS = {
    "b": [("many_streams", "day", "each column's mean over B for a calendar day"),
          ("many_streams_unaligned", "unaligned_day", "the same from any second")],
    "c": [("long_range", "long_range", "the mean of 60 to 180 days of C"),
          ("daily_means", "daily_means", "365 daily means of C"),
          ("short_range", "short_range", "the mean of one hour of C"),
          ("median", "median", "the exact median of 30 days of C"),
          ("export", "export", "the points of 7 days of C")],
}

Times = dict[str, list[float]]  # seconds, by store and run


def compare(rig: Rig, *arguments: str, stores: Sequence[Store] = (), given: bytes = b"") -> bytes:
    environment = os.environ | {"TIMECRYPT_BENCH_SCALE": str(rig.scale)}
    for store in stores:
        environment |= store.environment
    command = [rig.program("bench/compare/compare"), *arguments, *(s.argument for s in stores)]
    return subprocess.run(command, env=environment, input=given, stdout=subprocess.PIPE,
                          check=True).stdout


def load(rig: Rig, workload: str, store: Store) -> float:
    return float(compare(rig, "load", workload, stores=[store]))


def check(rig: Rig, workload: str, store: Store) -> None:
    store.settle(workload)
    compare(rig, "ask", workload, "whole", "1", stores=[store])


def timed(command: list[str], store: Store) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(command, env=os.environ | store.environment, capture_output=True)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(command)}: {done.stderr.decode()}")
    return seconds, done.stdout.decode()


def ratio(times: Times, peer: str) -> float:
    return statistics.median(theirs / ours for ours, theirs in zip(times["timecrypt"], times[peer]))


def latencies(name: str, times: Times, note: str) -> list[Figure]:
    medians = {store: statistics.median(seconds) for store, seconds in times.items()}
    faster = min(medians.keys() - {"timecrypt"}, key=lambda store: medians[store])
    return [Figure(f"{name}_ratio", ratio(times, faster), f"{note}, against {faster}"),
            *(Figure(f"{name}_{store}_ms", seconds * 1000) for store, seconds in medians.items())]


def points_of(rig: Rig, workload: str) -> int:
    return int(compare(rig, "points", workload))


def rates(name: str, times: Times, points: int, note: str) -> list[Figure]:
    return [Figure(f"{name}_ratio", ratio(times, "victoria"), f"{note}, against victoria"),
            *(Figure(f"{name}_{store}_mpoints_per_s", points / statistics.median(seconds) / 1e6)
              for store, seconds in times.items())]


def bulk_ingest(rig: Rig) -> tuple[list[Figure], list[Store]]:
    """Also returns the last run's stores, stopped."""
    with victoria(rig) as source:
        load(rig, "a", source)
        source.settle("a")
        native = compare(rig, "save-native", source.address)
    times: Times = {}
    stopped = {}
    for _ in range(BULK_RUNS):
        for start in (timecrypt, victoria, clickhouse):
            with start(rig) as store:
                times.setdefault(store.name, []).append(
                    float(compare(rig, "load-native", store.address, given=native))
                    if start is victoria else load(rig, "a", store))
                check(rig, "a", store)
            stopped[store.name] = store
    return [*rates("bulk_ingest", times, points_of(rig, "a"), "A in each native format"),
            Figure("bulk_ingest_clickhouse_ratio", ratio(times, "clickhouse"))], [*stopped.values()]


def import_lines(rig: Rig, lines: pathlib.Path, store: Store) -> float:
    if store.name == "timecrypt":
        return timed([rig.program("client/cli/timecrypt"), "import", "bench", str(lines)], store)[0]
    return timed([*CURL, "--request", "POST", "--upload-file", str(lines),
                  f"http://{store.address}/write"], store)[0]


def write_lines(rig: Rig, workload: str) -> pathlib.Path:
    lines = rig.scratch / f"{workload}.lp"
    with lines.open("wb") as file:
        file.write(compare(rig, "lines", workload))
        os.fsync(file.fileno())  # or the first store to sync would pay for it
    return lines


def text_ingest(rig: Rig, name: str, workload: str, note: str) -> list[Figure]:
    lines = write_lines(rig, workload)
    times: Times = {}
    for _ in range(TEXT_RUNS):
        for start in (timecrypt, victoria):
            with start(rig) as store:
                times.setdefault(store.name, []).append(import_lines(rig, lines, store))
                check(rig, workload, store)
    lines.unlink()
    return rates(name, times, points_of(rig, workload), note)


def query_command(rig: Rig) -> list[Figure]:
    times: Times = {"timecrypt": [], "victoria": []}
    with timecrypt(rig) as ours, victoria(rig) as theirs:
        for store in (ours, theirs):
            load(rig, "d", store)
            check(rig, "d", store)
        for _ in range(COMMAND_RUNS):
            seconds, table = timed([rig.program("client/cli/timecrypt"), "query", "bench.d,host=0",
                                    "--stats", "mean", "--format", "csv"], ours)
            times["timecrypt"].append(seconds)
            seconds, reply = timed([*CURL, f"http://{theirs.address}/api/v1/query", "--data",
                                    "query=avg_over_time(d_v00[1y])&time=2023-12-01T00:00:00Z"],
                                   theirs)
            times["victoria"].append(seconds)
            mean = float(json.loads(reply)["data"]["result"][0]["value"][1])
            if not math.isclose(float(table.split(",")[-1]), mean, abs_tol=1e-6):
                raise RuntimeError(f"the means differ: {table} and {reply}")
    return latencies("query_command", times, "a whole command for the mean of 8 million points")


def ask(rig: Rig, how: str, workload: str, question: str, stores: list[Store]) -> Times:
    lines = compare(rig, how, workload, question, str(QUERY_RUNS), stores=stores).splitlines()
    return {store.name: [float(line.split()[i]) for line in lines]
            for i, store in enumerate(stores)}


def against(rig: Rig, workload: str, ours: Store, peer: Store) -> list[Figure]:
    """Under names of their own, since the others' figures are against the faster of two peers."""
    figures = []
    for name, question, _ in QUESTIONS[workload]:
        if peer.name != "rollup" or name not in NEED_POINTS:
            times = ask(rig, "ask-many", workload, question, [ours, peer])
            figures += [Figure(f"{name}_{peer.name}_ratio", ratio(times, peer.name)),
                        Figure(f"{name}_{peer.name}_ms", statistics.median(times[peer.name]) * 1e3)]
    return figures


def stronger_peers(rig: Rig, workload: str, ours: Store, its_clickhouse: Store) -> list[Figure]:
    rollup = dataclasses.replace(its_clickhouse, name="rollup")
    load(rig, workload, rollup)
    figures = against(rig, workload, ours, rollup)
    if DUCKDB:
        with duckdb(rig, DUCKDB) as peer:
            load(rig, workload, peer)
            check(rig, workload, peer)
            figures += against(rig, workload, ours, peer)
    return figures


def bulk_ingest_duckdb(rig: Rig, python: str) -> list[Figure]:
    times: Times = {"timecrypt": [], "duckdb": []}
    for _ in range(BULK_RUNS):
        with timecrypt(rig) as ours:
            times["timecrypt"].append(load(rig, "a", ours))
        with duckdb(rig, python) as peer:
            times["duckdb"].append(load(rig, "a", peer))
            check(rig, "a", peer)
    points = points_of(rig, "a")
    return [Figure("bulk_ingest_duckdb_ratio", ratio(times, "duckdb"), "A from NumPy arrays"),
            Figure("bulk_ingest_duckdb_mpoints_per_s",
                   points / statistics.median(times["duckdb"]) / 1e6),
            Figure("size_a_duckdb_bytes_per_point", peer.size() / points)]


def queries(rig: Rig, workload: str) -> tuple[list[Figure], list[Store]]:
    """Also returns the stores, stopped."""
    figures = []
    with contextlib.ExitStack() as stack:
        stores = [stack.enter_context(start(rig)) for start in (timecrypt, victoria, clickhouse)]
        for store in stores:
            load(rig, workload, store)
            check(rig, workload, store)
        # The check has had the peers read every point into their caches. It takes this for ours.
        timed([rig.program("client/cli/timecrypt"), "query", "*", "--stats", "median", "--every",
               "1d"], stores[0])
        for name, question, note in QUESTIONS[workload]:
            if name in ALSO_COLD:
                figures += latencies(f"{name}_cold", ask(rig, "ask", workload, question, stores),
                                     "one question at a time, between the other stores' work")
            figures += latencies(name, ask(rig, "ask-many", workload, question, stores), note)
        # The sizes are taken once the stores have stopped, and must not count the rollup.
        figures += stronger_peers(rig, workload, stores[0], stores[2])
        request(stores[2].address, "/", f"DROP TABLE {workload}_hourly")
    return figures, stores


def sizes(rig: Rig, stopped: dict[str, list[Store]]) -> list[Figure]:
    ratios, details = [], []
    for workload, stores in stopped.items():
        each = {store.name: store.size() / points_of(rig, workload) for store in stores}
        ratios.append(Figure(f"size_{workload}_ratio", each["timecrypt"] / each["victoria"]))
        details += [Figure(f"size_{workload}_{name}_bytes_per_point", size)
                    for name, size in each.items()]
    return [Figure("size_ratio", max(figure.value for figure in ratios),
                   "the data directory over victoria's, the worse of A and C"), *ratios, *details]


def run(rig: Rig) -> list[Figure]:
    bulk, holding_a = bulk_ingest(rig)
    of_c, holding_c = queries(rig, "c")
    return [*bulk, *text_ingest(rig, "text_ingest", "a", "A as line protocol"),
            *of_c, *queries(rig, "b")[0], *sizes(rig, {"a": holding_a, "c": holding_c}),
            *text_ingest(rig, "import_command", "d", "a whole command for 8 million lines"),
            *query_command(rig), *(bulk_ingest_duckdb(rig, DUCKDB) if DUCKDB else []),
            *late_point(rig)]
