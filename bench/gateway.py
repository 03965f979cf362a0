"""The gateway's memory and CPU time with 10,000 series that are each written every 10 seconds.

The data is synthetic. Each series is its own stream with one column, which is the costly way, and
arrives as Telegraf sends it: gzip of 1,000 lines. `paced` keeps to the clock for a minute. `hour`
sends the rounds of a whole window without pauses, so that it includes closing the window, and
counts its CPU time against the hour that those rounds stand for.
"""

import contextlib
import gzip
import http.client
import os
import pathlib
import random
import subprocess
import time

from rig import Figure, Rig, announced, running, peak_mb

SERIES = 10_000
BATCH = 1_000
INTERVAL_S = 10
WINDOW_S = 3600
PACED_ROUNDS = 6


class Collector:
    def __init__(self, address: str, token: str, spool: pathlib.Path, series: int) -> None:
        self.connection = http.client.HTTPConnection(address)
        self.headers = {"Authorization": f"Token {token}", "Content-Encoding": "gzip"}
        self.spool = spool
        self.draw = random.Random(1)
        self.cents = [5000] * series
        self.count = self.total_cents = 0
        self.slowest_s = 0.0

    def send_round(self, second: int) -> None:
        self.cents = [value + self.draw.randint(-50, 50) for value in self.cents]
        lines = [f"load,host=h{n // 10},core={n % 10} value={value / 100} {second}\n"
                 for n, value in enumerate(self.cents)]
        for first in range(0, len(lines), BATCH):
            body = gzip.compress("".join(lines[first:first + BATCH]).encode(), 1)
            began = time.monotonic()
            self.connection.request("POST", "/write?db=bench&precision=s", body, self.headers)
            reply = self.connection.getresponse()
            if (text := reply.read()) or reply.status != 204:
                raise RuntimeError(f"a write gave {reply.status}: {text!r}")
            self.slowest_s = max(self.slowest_s, time.monotonic() - began)
        # Rounds that piled up in the spool would share their commits, and so look cheaper.
        while any(self.spool.glob("*.spool")):
            time.sleep(0.01)
        self.count += len(lines)
        self.total_cents += sum(self.cents)


def cpu_s(process: "subprocess.Popen[bytes]") -> float:
    fields = pathlib.Path(f"/proc/{process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def check(client: list[str], collector: Collector) -> None:
    done = subprocess.run([*client, "query", "bench.*", "--combine", "--stats", "count,sum",
                           "--format", "csv"], check=True, capture_output=True, text=True)
    count, total = done.stdout.splitlines()[1].split(",")[-2:]
    if (int(count), round(float(total) * 100)) != (collector.count, collector.total_cents):
        raise RuntimeError(f"the server has {count} points that sum to {total}")


def run(rig: Rig) -> list[Figure]:
    home, log = rig.new_home(), rig.scratch / "gateway.log"
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(rig.server())
        client = [rig.program("client/cli/timecrypt"), "--home", home, "--server", server.address]
        command = ["env", "TIMECRYPT_GATEWAY_TOKEN=", *client, "gateway", "--no-tables",
                   "--listen", "127.0.0.1:0"]
        gateway = stack.enter_context(running(command, log))
        address, token = announced(gateway, log, r"dashboard: http://(\S+)/#token=(\S+)\n").groups()
        collector = Collector(address, token, pathlib.Path(home, "spool"),
                              max(1, round(SERIES * rig.scale)))
        start = (int(time.time()) // WINDOW_S - 2) * WINDOW_S
        collector.send_round(start)

        before = cpu_s(gateway), cpu_s(server.process)
        for second in range(start + INTERVAL_S, start + WINDOW_S + 1, INTERVAL_S):
            collector.send_round(second)
        hour = cpu_s(gateway) - before[0], cpu_s(server.process) - before[1]
        slowest_s = collector.slowest_s

        collector.send_round(int(time.time()))
        began, used = time.monotonic(), cpu_s(gateway)
        for number in range(1, PACED_ROUNDS + 1):
            time.sleep(max(0, began + number * INTERVAL_S - time.monotonic()))
            collector.send_round(int(time.time()))
        paced = (cpu_s(gateway) - used) / (time.monotonic() - began)
        check(client, collector)
        memory_mb = peak_mb(gateway)
    return [
        Figure("gateway_peak_mb", memory_mb, f"with {len(collector.cents)} series"),
        Figure("gateway_cores", hour[0] / WINDOW_S, "over a whole window"),
        Figure("gateway_paced_cores", paced, "for a minute by the clock"),
        Figure("gateway_slowest_write_s", slowest_s, f"of {BATCH} lines"),
        Figure("gateway_server_cores", hour[1] / WINDOW_S, "timecryptd, over that window"),
    ]
