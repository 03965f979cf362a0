"""PromQL, through the gateway and from VictoriaMetrics, which has no result cache here.

Both get the same samples by remote write, and must give the same number of series. Queries go one
at a time over an open connection, and the time ends when the reply has been read.
"""

import contextlib
import http.client
import itertools
import json
import statistics
import time
import urllib.parse
from collections.abc import Iterable, Iterator, Sequence

from ingestion import TOKEN, gateway, new_account, victoria
from rig import Figure, Rig
from sources import (INTERVAL_S, Request, Round, Series, as_backfill, as_remote_write,
                     node_exporter, synthetic)
from stores import request

HOUR_S, DAY_S = 3600, 86400
HOSTS, RUNS = 10, 9
NO_CACHE = "-search.disableCache"

# The panels of a host's overview. NODE stands for its labels.
PANELS = [
    '100 * (1 - avg(rate(node_cpu_seconds_total{mode="idle", NODE}[1m])))',
    "sum by (mode) (irate(node_cpu_seconds_total{NODE}[1m])) / on () group_left "
    "count(count by (cpu) (node_cpu_seconds_total{NODE}))",
    "node_load1{NODE}", "node_load5{NODE}", "node_load15{NODE}",
    "node_memory_MemTotal_bytes{NODE}",
    "node_memory_MemTotal_bytes{NODE} - node_memory_MemFree_bytes{NODE} - "
    "(node_memory_Cached_bytes{NODE} + node_memory_Buffers_bytes{NODE})",
    "100 - 100 * node_memory_MemAvailable_bytes{NODE} / node_memory_MemTotal_bytes{NODE}",
    "node_memory_SwapTotal_bytes{NODE} - node_memory_SwapFree_bytes{NODE}",
    '100 - 100 * node_filesystem_avail_bytes{NODE, device!~"rootfs"} / '
    'node_filesystem_size_bytes{NODE, device!~"rootfs"}',
    "irate(node_network_receive_bytes_total{NODE}[1m]) * 8",
    "irate(node_network_transmit_bytes_total{NODE}[1m]) * 8",
    'irate(node_disk_read_bytes_total{NODE, device=~"[a-z]+|nvme[0-9]+n[0-9]+"}[1m])',
    'irate(node_disk_written_bytes_total{NODE, device=~"[a-z]+|nvme[0-9]+n[0-9]+"}[1m])',
    "rate(node_context_switches_total{NODE}[1m])",
    "node_time_seconds{NODE} - node_boot_time_seconds{NODE}",
    "node_filefd_allocated{NODE}",
    "node_scrape_collector_duration_seconds{NODE}",
    'sum by (instance) (rate(node_cpu_seconds_total{mode!="idle"}[1m]))',
    "topk(3, avg_over_time(node_load1[5m]))"]


def ask_all(address: str, queries: list[str], times: range) -> tuple[float, list[bytes]]:
    replies = []
    with contextlib.closing(http.client.HTTPConnection(address)) as connection:
        connection.connect()
        began = time.perf_counter()
        for query in queries:
            connection.request("GET", "/api/v1/query_range?" + urllib.parse.urlencode(
                {"db": "live", "query": query, "start": times[0], "end": times[-1],
                 "step": times.step}), headers={"Authorization": f"Bearer {TOKEN}"})
            replies.append(connection.getresponse().read())
        return time.perf_counter() - began, replies


def compare(rig: Rig, load: Iterable[Request], queries: list[str], times: range,
            later: Sequence[Round] = ()) -> list[float]:
    """Our median time and the peer's, from runs that take turns. One of the later rounds arrives
    before each run, and moves its times on."""
    with (gateway(rig, new_account(rig)) as ours,
          victoria(rig, new_account(rig, with_home=False), NO_CACHE) as theirs):
        def send(requests: Iterable[Request]) -> None:
            rest = iter(requests)
            while some := list(itertools.islice(rest, 20)):
                ours.send(some)
                theirs.send(some)

        send(load)
        request(theirs.address, "/internal/force_flush")
        time.sleep(10 * min(rig.scale, 1) + 2)
        runs = []
        for number in range(RUNS):
            if later:
                send(as_remote_write([later[number]]))
                times = range(times.start + times.step, times.stop + times.step, times.step)
                time.sleep(min(rig.scale, 1))
            runs.append([ask_all(store.address, queries, times) for store in (ours, theirs)])
    counts = [[len(json.loads(reply)["data"]["result"]) for reply in replies]
              for _, replies in runs[-1]]
    if counts[0] != counts[1] or not any(counts[0]):
        raise RuntimeError(f"the numbers of series differ: {counts}")
    return [statistics.median(run[side][0] for run in runs) for side in (0, 1)]


def on_hosts(scraped: list[Round], seconds: range) -> Iterator[Round]:
    """Repeats the first scrape until the others fill the rest of the time."""
    scraped = [each for each in scraped if each.series == scraped[-1].series]
    series = [(metric, tuple(sorted([*labels, ("instance", f"host-{host}"), ("job", "node")])))
              for host in range(HOSTS) for metric, labels in scraped[-1].series]
    for number, second in enumerate(seconds):
        yield Round(second, series,
                    scraped[max(0, number - len(seconds) + len(scraped))].values * HOSTS)


def dashboard(rig: Rig) -> list[Figure]:
    """Four hours into a table's window of six."""
    start = (int(time.time()) // DAY_S - 1) * DAY_S
    end = start + max(RUNS, round(4 * HOUR_S / INTERVAL_S * min(rig.scale, 1))) * INTERVAL_S
    rounds = list(on_hosts(node_exporter(rig, 0, max(RUNS, round(260 * min(rig.scale, 1)))),
                           range(start, end + (RUNS + 1) * INTERVAL_S, INTERVAL_S)))
    queries = [panel.replace("NODE", 'instance="host-3", job="node"') for panel in PANELS]
    ours, theirs = compare(rig, as_remote_write(rounds[:-RUNS]), queries,
                           range(end - HOUR_S, end + 1, INTERVAL_S), rounds[-RUNS:])
    return [Figure("dashboard_ratio", ours / theirs,
                   f"{len(queries)} panels of the last hour: {ours * 1e3:.0f} and "
                   f"{theirs * 1e3:.0f} ms")]


def daily_means(rig: Rig) -> list[Figure]:
    days = max(2, round(365 * rig.scale))
    start = (int(time.time()) // DAY_S - days - 1) * DAY_S
    series: list[Series] = [("reading", (("sensor", str(number)),)) for number in range(10)]
    load = as_backfill(Round(each.second, series, each.values)
                       for each in synthetic(len(series), start, days * DAY_S // INTERVAL_S))
    ours, theirs = compare(rig, load, ["avg_over_time(reading[1d])"],
                           range(start + DAY_S, start + days * DAY_S + 1, DAY_S))
    return [Figure("promql_long_ratio", theirs / ours,
                   f"daily means of ten series over {days} days: {ours * 1e3:.1f} and "
                   f"{theirs * 1e3:.0f} ms")]
