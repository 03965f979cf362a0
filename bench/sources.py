"""Live sources for the benchmarks, and the two protocols that they are sent in."""

import itertools
import random
import re
import struct
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rig import Rig
from stores import free_port, request, serving

INTERVAL_S = 15
ROUNDS_PER_DAY = 86400 // INTERVAL_S
LINES_PER_REQUEST = 5000
SAMPLES_PER_REQUEST = 500

Series = tuple[str, tuple[tuple[str, str], ...]]  # a metric and its labels, sorted by key


@dataclass
class Round:
    """One value of each series. `series` is the same list for as long as they are the same."""

    second: int
    series: list[Series]
    values: list[float]


def synthetic(count: int, start: int, rounds: int, replaced_per_day: float = 0) -> Iterator[Round]:
    """Hosts of 100 series. Of each ten, six are constant, three counters and one a gauge."""
    draw = random.Random(1)

    def name(number: int, generation: int) -> Series:
        return (f"node_metric_{number % 100 // 4}",
                (("device", f"dev{number % 4 + 4 * generation}"),
                 ("instance", f"host-{number // 100}:9100"), ("job", "node")))

    series = [name(number, 0) for number in range(count)]
    values: list[float] = [draw.randrange(10 ** draw.randrange(1, 10)) for _ in series]
    counters = [(number, 10 ** draw.randrange(1, 5)) for number in range(count)
                if 6 <= number % 10 <= 8]
    cents = dict.fromkeys(range(9, count, 10), 5000)
    replaced = 0
    for number in range(rounds):
        for place, rate in counters:
            values[place] += int(draw.random() * rate)
        for place in cents:
            cents[place] += int(draw.random() * 101) - 50
            values[place] = cents[place] / 100
        while replaced < int(number * count * replaced_per_day / ROUNDS_PER_DAY):
            replaced += 1
            place = draw.randrange(count)
            series = [*series[:place], name(place, replaced), *series[place + 1:]]
        yield Round(start + number * INTERVAL_S, series, values)


def node_exporter(rig: Rig, start: int, rounds: int) -> list[Round]:
    """This machine's metrics, scraped ten times a second and stamped as if every 15 s."""
    address = f"127.0.0.1:{free_port()}"
    command = ["prometheus-node-exporter", f"--web.listen-address={address}"]
    scraped: list[Round] = []
    with serving(command, rig.directory("exporter") / "log", address, "/"):
        for number in range(rounds):
            time.sleep(0.1)
            samples = re.findall(r"^(\w+)(\{.*\})? ([-+.\de]+)$", request(address, "/metrics"),
                                 re.MULTILINE)
            series = [(metric, tuple(sorted(re.findall(r'(\w+)="([^"]+)"', labels))))
                      for metric, labels, _ in samples]
            if scraped and series == scraped[-1].series:
                series = scraped[-1].series
            scraped.append(Round(start + number * INTERVAL_S, series,
                                 [float(value) for *_, value in samples]))
    return scraped


@dataclass
class Request:
    body: bytes
    points: int
    is_remote_write: bool = False


def as_lines(rounds: Iterable[Round]) -> Iterator[Request]:
    """Line protocol in seconds, with a line for each series."""
    def escaped(text: str) -> str:
        return re.sub("([,= ])", r"\\\1", text)

    known: list[Series] = []
    heads: list[str] = []
    for each in rounds:
        if each.series is not known:
            known = each.series
            heads = [metric + "".join(f",{key}={escaped(value)}" for key, value in labels)
                     + " value=" for metric, labels in known]
        end = f" {each.second}\n"
        lines = map(str.__add__, heads, map(str, each.values))
        while batch := list(itertools.islice(lines, LINES_PER_REQUEST)):
            yield Request((end.join(batch) + end).encode(), len(batch))


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, content: bytes) -> bytes:
    return bytes([number << 3 | 2]) + varint(len(content)) + content


def packed_labels(series: Series) -> bytes:
    return b"".join(field(1, field(1, key.encode()) + field(2, value.encode()))
                    for key, value in (("__name__", series[0]), *series[1]))


def compressed(message: bytes) -> bytes:
    import snappy  # type: ignore[import]  # only remote write needs the package

    return bytes(snappy.compress(message))


def as_remote_write(rounds: Iterable[Round]) -> Iterator[Request]:
    """As Prometheus sends them: each round in a new order, and cut into partial batches."""
    draw = random.Random(2)
    known: list[Series] = []
    heads: list[bytes] = []
    for each in rounds:
        stamp = b"\x10" + varint(each.second * 1000)
        if each.series is not known:
            known = each.series
            blank = b"\x09" + bytes(8) + stamp
            heads = [field(1, packed_labels(series) + field(2, blank))[:1 - len(blank)]
                     for series in known]
        samples = [head + struct.pack("<d", value) + stamp
                   for head, value in zip(heads, each.values, strict=True)]
        samples.sort(key=lambda _: draw.random())
        for first in range(0, len(samples), SAMPLES_PER_REQUEST):
            batch = samples[first:first + SAMPLES_PER_REQUEST]
            yield Request(compressed(b"".join(batch)), len(batch), True)


def as_backfill(rounds: Iterator[Round]) -> Iterator[Request]:
    """Remote write with a day of the same series in each request."""
    while day := [(each.series, b"\x10" + varint(each.second * 1000), list(each.values))
                  for each in itertools.islice(rounds, ROUNDS_PER_DAY)]:
        start = field(2, b"\x09" + bytes(8) + day[0][1])[:3]
        yield Request(compressed(b"".join(
            field(1, packed_labels(series) + b"".join(
                start + struct.pack("<d", values[place]) + stamp for _, stamp, values in day))
            for place, series in enumerate(day[0][0]))), len(day) * len(day[0][0]), True)


def readings(start: int, days: int) -> Iterator[Request]:
    """A synthetic home: three sensors every ten minutes, and two meters every hour."""
    draw = random.Random(3)
    tenths, totals = [200, 210, 90], [0, 0]
    for second in range(start, start + days * 86400, 600):
        tenths = [value + draw.randint(-3, 3) for value in tenths]
        lines = [f"temperature,room=r{number} value={value / 10} {second}\n"
                 for number, value in enumerate(tenths)]
        if second % 3600 == 0:
            totals = [value + draw.randrange(900) for value in totals]
            lines += [f"energy,meter=m{number} value={value / 1000} {second}\n"
                      for number, value in enumerate(totals)]
        yield Request("".join(lines).encode(), len(lines))
