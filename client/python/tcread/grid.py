"""Zones, and the grids that cut time into cells: "Time"."""

import io
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from zoneinfo import ZoneInfo

from .encoding import Cursor
from .errors import NotVerified

SECOND, DAY_S = 10**9, 86400
MIN_TIME, MAX_TIME = -2**63, 2**63 - 1
CELLS = range(-2**45, 2**45)
NANOSECONDS, DAYS, WEEKS, MONTHS = range(4)


def _posix_rule(footer: bytes) -> ZoneInfo:
    """Has the standard library interpret a TZ string, as a TZif file without transitions."""
    block = struct.pack(">4sc15x6l", b"TZif", b"3", 0, 0, 0, 0, 1, 1) + bytes(7)
    try:
        return ZoneInfo.from_file(io.BytesIO(block + block + b"\n" + footer + b"\n"))
    except ValueError:
        raise NotVerified("the zone's footer is malformed") from None


class Zone:
    """Counts in Unix seconds."""

    def __init__(self, cursor: Cursor) -> None:
        self.name, footer = cursor.text(), cursor.blob()
        self._rule = _posix_rule(footer) if footer else None
        self._transitions: list[int] = []
        self._offsets = [cursor.svarint()]
        at = 0
        for _ in range(cursor.varint()):
            at += cursor.svarint()
            self._transitions.append(at)
            self._offsets.append(cursor.svarint())

    def _offset(self, at: int) -> int:
        passed = bisect_right(self._transitions, at)
        if self._rule and passed == len(self._transitions):
            offset = datetime.fromtimestamp(at, self._rule).utcoffset()
            return int(offset.total_seconds()) if offset else 0
        return self._offsets[passed]

    def instant(self, clock: int) -> int:
        """When the clocks first show `clock` seconds since 1970, or else when they skip it."""
        near = sorted({clock - self._offset(clock + days * DAY_S) for days in range(-2, 3)})
        for at in near:
            if at + self._offset(at) == clock:
                return at
        return near[0] + bisect_left(range(near[0], near[-1]), clock,
                                     key=lambda at: at + self._offset(at))


def read_period(cursor: Cursor) -> tuple[int, int]:
    return cursor.choice(4), cursor.varint()


@dataclass(frozen=True)
class Grid:
    zone: Zone
    unit: int
    count: int
    origin: int

    @staticmethod
    def read(cursor: Cursor, zone: Zone) -> "Grid":
        return Grid(zone, *read_period(cursor), cursor.svarint())

    def start(self, cell: int) -> int:
        n = cell * self.count
        if self.unit == NANOSECONDS:
            time = self.origin + n
        else:
            # Times reach 293 years either way, so a date beyond these bounds is clamped anyway.
            if self.unit == MONTHS:
                years, month = divmod(max(-3600, min(n, 3600)), 12)
                day = (date(1970 + years, month + 1, 1) - date(1970, 1, 1)).days
            else:
                day = max(-110000, min(n if self.unit == DAYS else 7 * n - 3, 110000))
            time = self.zone.instant(day * DAY_S) * SECOND
        return max(MIN_TIME, min(time, MAX_TIME))

    def cell(self, time: int) -> int:
        if self.unit == NANOSECONDS:
            return (time - self.origin) // self.count
        near = range(-110000, 110000)
        return near[bisect_right(near, time, key=self.start) - 1]

    def inside(self, times: range) -> range:
        """The cells that lie wholly in `times`."""
        first = self.cell(times.start)
        return range(first + (self.start(first) < times.start), self.cell(times.stop))

    def touching(self, times: range) -> range:
        return range(self.cell(times.start), self.cell(times.stop - 1) + 1)

    def times(self, cells: range) -> range:
        return range(self.start(cells.start), self.start(cells.stop))

    def next_border(self, window: int, epochs: "Grid") -> int | None:
        """None stands for infinity."""
        if epochs.count == 0:
            return None
        time = epochs.start(epochs.cell(self.start(window)) + 1)
        return None if time == MAX_TIME else max(self.cell(time), window + 1)


def overlap(a: range, b: range) -> range:
    return range(max(a.start, b.start), min(a.stop, b.stop))


def joined(ranges: Iterable[range]) -> list[range]:
    """In rising order, with those that meet or overlap made one."""
    result: list[range] = []
    for each in sorted(filter(None, ranges), key=lambda each: each.start):
        if result and each.start <= result[-1].stop:
            each = range(result[-1].start, max(result.pop().stop, each.stop))
        result.append(each)
    return result


def without(whole: range, holes: list[range]) -> list[range]:
    """What is left of `whole`. The holes rise, and do not overlap."""
    inner = [part for hole in holes if (part := overlap(hole, whole))]
    starts = [whole.start] + [hole.stop for hole in inner]
    stops = [hole.start for hole in inner] + [whole.stop]
    return [range(a, b) for a, b in zip(starts, stops) if a < b]
