"""Live data, a point at a time for each of many series, beside VictoriaMetrics.

Everything runs with its defaults, and is sent without pauses. CPU time is that of the gateway and
the server together, from their start to their end, and sizes are taken after a clean stop.
"""

import contextlib
import itertools
import pathlib
import re
import shutil
import statistics
import sys
import time
import urllib.parse
from collections.abc import Callable, Iterable, Iterator

from cluster import cluster
from ingestion import (TOKEN, Account, check_count, check_count_on, client, gateway, gateway_to,
                       new_account, output, victoria)
from promql import daily_means, dashboard
from rig import Figure, Rig, Server, peak_mb
from sources import (INTERVAL_S, ROUNDS_PER_DAY, Request, Round, as_lines, as_remote_write,
                     node_exporter, readings, synthetic)
from stores import directory_bytes, request

SERIES = 1000
DAY_S = 86400


def days_ago(days: int) -> int:
    return (int(time.time()) // DAY_S - days) * DAY_S


def scaled(rig: Rig, count: int) -> int:
    return max(2, round(count * rig.scale))


def median_s(action: Callable[[], object], runs: int) -> float:
    def once() -> float:
        began = time.perf_counter()
        action()
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(runs))


def compare(name: str, ours: Account, theirs: Account, note: str) -> list[Figure]:
    return [Figure(f"{name}_cpu_ratio", ours.cpu_us / theirs.cpu_us,
                   f"{note}: {ours.cpu_us:.2f} and {theirs.cpu_us:.2f} µs a point"),
            Figure(f"{name}_size_ratio", ours.bytes_each / theirs.bytes_each,
                   f"{note}: {ours.bytes_each:.3f} and {theirs.bytes_each:.3f} bytes a point")]


def beside(rig: Rig, name: str, load: Callable[[], Iterable[Request]], note: str) -> list[Figure]:
    ours, theirs = new_account(rig), new_account(rig, with_home=False)
    with gateway(rig, ours) as receiver:
        receiver.send(load())
    with victoria(rig, theirs) as peer:
        peer.send(load())
    figures = compare(name, ours, theirs, note)
    check_count(rig, ours)
    return figures


def week(rig: Rig) -> list[Figure]:
    day = scaled(rig, ROUNDS_PER_DAY)
    ours, theirs = new_account(rig), new_account(rig, with_home=False)
    loads = [as_lines(synthetic(SERIES, days_ago(7), 7 * day)) for _ in range(2)]
    stages = []
    for rounds, note in ((2 * day, "two days"), (5 * day, "seven days")):
        with gateway(rig, ours) as receiver:
            receiver.send(itertools.islice(loads[0], rounds))
        with victoria(rig, theirs) as peer:
            peer.send(itertools.islice(loads[1], rounds))
        stages.append(compare("live", ours, theirs, note))
    final = directory_bytes(ours.data)
    check_count(rig, ours)
    return [*stages[1], Figure("live_size_ratio_two_days", stages[0][1].value, stages[0][1].note),
            Figure("live_disk_ratio", ours.peak_bytes / (3 * final + 256e6),
                   f"the peak of {ours.peak_bytes / 1e6:.0f} MB, over three times the final "
                   f"{final / 1e6:.0f} MB plus 256 MB")]


def other_loads(rig: Rig) -> list[Figure]:
    start, rounds = days_ago(2), scaled(rig, 2 * ROUNDS_PER_DAY)
    scraped = node_exporter(rig, start, scaled(rig, ROUNDS_PER_DAY // 8))
    return [
        *beside(rig, "remote_write", lambda: as_remote_write(synthetic(SERIES, start, rounds)),
                "two days"),
        *beside(rig, "churn", lambda: as_lines(synthetic(SERIES, start, rounds, 0.2)),
                "two days, a fifth replaced each day"),
        *beside(rig, "exporter", lambda: as_remote_write(scraped),
                f"three hours of {len(scraped[-1].series)} series, by remote write")]


def deployments(rig: Rig) -> list[Figure]:
    """Twelve hours on one server, with TLS from the gateway to it, and on three copies. The CPU
    time is that of every process, etcd's too, and includes one query."""
    def measure(account: Account, service: contextlib.AbstractContextManager[Server]
                ) -> tuple[float, float]:
        load = list(as_lines(synthetic(SERIES, days_ago(1), scaled(rig, ROUNDS_PER_DAY // 2))))
        with account.charged(), service as server:
            with gateway_to(rig, account, server) as receiver:
                began = time.perf_counter()
                receiver.send(load)
                seconds = time.perf_counter() - began
            check_count_on(rig, account, server)
        return account.cpu_us, seconds * 1e3 / len(load)

    keys, with_tls = rig.directory("certificates"), new_account(rig)
    output([rig.program("client/cli/timecrypt"), "certs", str(keys), "127.0.0.1"])
    shutil.copy(keys / "ca.pem", with_tls.home)
    plain = measure(new_account(rig), rig.server())
    others = {"tls": measure(with_tls, rig.server("--tls-cert", str(keys / "127.0.0.1.pem"),
                                                  "--tls-key", str(keys / "127.0.0.1.key"))),
              "three_copies": measure(new_account(rig), cluster(rig))}
    return [Figure(f"live_{name}_{what}_ratio", costs[at] / plain[at],
                   f"{costs[at]:.2f} {unit}, over {plain[at]:.2f} on one server without TLS")
            for name, costs in others.items()
            for at, (what, unit) in enumerate([("cpu", "µs a point"), ("time", "ms a request")])]


def sparse(rig: Rig) -> list[Figure]:
    days = scaled(rig, 3 * 365)
    start, live, loaded = days_ago(days), new_account(rig), new_account(rig)
    with gateway(rig, live) as receiver:
        receiver.send(readings(start, days))
    file = rig.directory("readings") / "readings.lp"
    file.write_bytes(b"".join(each.body for each in readings(start, days)))
    with rig.server(data=loaded.data) as server:
        output(client(rig, loaded, server, "import", "live", str(file), "--precision", "s"))
    sizes = directory_bytes(live.data), directory_bytes(loaded.data)
    check_count(rig, live)
    return [Figure("sparse_size_ratio", sizes[0] / sizes[1],
                   f"{sizes[0] / 1e6:.2f} MB through the gateway, {sizes[1] / 1e6:.2f} by import")]


def single_commits(rig: Rig) -> list[Figure]:
    account = new_account(rig)
    with gateway(rig, account) as receiver:
        receiver.send(as_lines(Round(each.second, each.series[9:], each.values[9:])
                               for each in synthetic(10, days_ago(4), scaled(rig, 20_000))))
    figure = Figure("single_commit_bytes", account.bytes_each, "one gauge, a request a point")
    check_count(rig, account)
    return [figure]


def query_s(rig: Rig, account: Account, pattern: str) -> float:
    with rig.server(data=account.data) as server:
        return median_s(lambda: output(client(rig, account, server, "query", pattern)), 9)


def many_series(rig: Rig) -> list[Figure]:
    """Both loads cross the end of a day, and so of every window."""
    figures, accounts = [], []
    for name, count, rounds in (("", 100_000, 250), ("_million", 1_000_000, 10)):
        accounts.append(new_account(rig))
        with gateway(rig, accounts[-1], "--max-streams", "2000000") as receiver:
            start = days_ago(1) - (rounds - 4) * INTERVAL_S
            receiver.send(as_lines(synthetic(scaled(rig, count), start, rounds)))
            memory = peak_mb(receiver.process), peak_mb(receiver.server.process)
        figures.append(Figure(f"gateway_megabytes{name}", memory[0],
                              f"{scaled(rig, count)} series, {rounds} rounds; the server has "
                              f"{memory[1]:.0f} MB; {accounts[-1].cpu_us:.2f} µs a point"))
    lone = new_account(rig)
    with gateway(rig, lone, "--no-tables") as receiver:
        receiver.send(as_lines(synthetic(1, days_ago(1) - 246 * INTERVAL_S, 250)))
    times = (query_s(rig, accounts[0], "live.node_metric_7,*,instance=host-5:9100,*"),
             query_s(rig, lone, "live.node_metric_0,device=dev0,instance=host-0:9100,job=node"))
    return [*figures, Figure("narrow_pattern_ratio", times[0] / times[1],
                             f"four streams in {times[0] * 1e3:.0f} ms, a lone one in "
                             f"{times[1] * 1e3:.0f} ms")]


def written_bytes(pid: int) -> int:
    return int(re.findall(r"^write_bytes: (\d+)", pathlib.Path(f"/proc/{pid}/io").read_text(),
                          re.MULTILINE)[0])


def decay(rig: Rig) -> list[Figure]:
    """Four days of hourly points, of which the last day's are kept."""
    def hourly(count: int) -> Iterator[Request]:
        rounds = synthetic(count, 0, 96)
        return as_lines(Round(days_ago(4) + hour * 3600, each.series, each.values)
                        for hour, each in enumerate(rounds))

    figures = []
    for count, flags in ((100, ()), (10_000, ()), (100, ("--no-tables",))):
        account = new_account(rig)
        with gateway(rig, account, *flags) as receiver:
            receiver.send(hourly(scaled(rig, count)))
            loaded = written_bytes(receiver.server.process.pid)
        with rig.server(data=account.data) as server:
            output(client(rig, account, server, "retention", "live.*", "--points", "1d"))
            before = written_bytes(server.process.pid)

            output(client(rig, account, server, "decay"))
            written = written_bytes(server.process.pid) - before
        figures.append(Figure(f"decay_write_ratio_{count}{'_alone' if flags else ''}",
                              written / loaded, f"{written / 1e6:.1f} MB after a load of "
                              f"{loaded / 1e6:.1f} MB; the policy took {before / 1e6:.1f} MB"))
    return [Figure("decay_write_ratio", max(figure.value for figure in figures), "the worst"),
            *figures]


def recent_read(rig: Rig) -> list[Figure]:
    """One series' last five minutes, early in its table's open window and at the end of it."""
    start, times = days_ago(1), []
    load = as_lines(synthetic(SERIES, start - DAY_S // 4, ROUNDS_PER_DAY))
    with gateway(rig, new_account(rig)) as receiver:
        receiver.send(itertools.islice(load, ROUNDS_PER_DAY // 4))
        for hour in range(max(6, scaled(rig, 12))):
            for rounds, second in ((24, 360), (215, 3585), (1, 3600)):
                receiver.send(itertools.islice(load, rounds))
                text = ("SELECT value FROM node_metric_7 WHERE device = 'dev1' AND instance = "
                        f"'host-5:9100' AND time >= {start + hour * 3600 + second - 300}s")
                path = "/query?" + urllib.parse.urlencode({"db": "live", "p": TOKEN, "q": text})
                times.append(median_s(lambda: request(receiver.address, path), 9))  # noqa: B023
    # The table's windows are six hours long.
    early, late = (statistics.mean(taken for at, taken in enumerate(times) if at // 3 % 6 in hours)
                   for hours in ((0, 1), (4, 5)))
    return [Figure("recent_read_ratio", late / early,
                   f"{late * 1e3:.1f} ms in a window's last third, {early * 1e3:.1f} in its first; "
                   f"from {min(times) * 1e3:.1f} to {max(times) * 1e3:.1f} in all")]


def run(rig: Rig) -> list[Figure]:
    parts = (week, other_loads, deployments, sparse, single_commits, many_series, decay,
             recent_read, dashboard, daily_means)
    figures: list[Figure] = []
    for part in parts:
        figures += part(rig)
        print(f"{part.__name__} is done", file=sys.stderr)
    return figures
