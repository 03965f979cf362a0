"""The points in chunks and segments: "The codec"."""

import struct
from collections.abc import Container
from itertools import accumulate

import zstandard

from .aggregate import Value
from .encoding import Cursor, u64
from .errors import NotVerified, require

Points = dict[int, list[tuple[int, Value]]]  # each column's times and values

MAX_POINTS = 2**22
INTEGER, RAW = 1, 2
ROW_INTEGER, ROW_RAW = 19, 20
NUDGES = {0: 0, 3: -1, 4: 1, 5: -2, 6: 2, 7: -3, 8: 3}


def _blocks(cursor: Cursor, count: int) -> list[int]:
    numbers = []
    for done in range(0, count, 128):
        n, least, width = min(128, count - done), cursor.svarint(), cursor.choice(65)
        bits = cursor.unsigned((n * width + 7) // 8)
        numbers += [least + (bits >> i * width) % (1 << width) for i in range(n)]
    return numbers


def _ints(cursor: Cursor, count: int) -> list[int]:
    form = cursor.choice(3)
    if form == 0:
        first, step = cursor.svarint(), cursor.svarint()
        numbers = [first + i * step for i in range(count)]
    elif form == 1:
        numbers = _blocks(cursor, count)
    else:
        first, unit = cursor.svarint(), cursor.varint()
        numbers = list(accumulate((unit * n for n in _blocks(cursor, count - 1)), initial=first))
    return [(number + 2**63) % 2**64 - 2**63 for number in numbers]


def _raw_doubles(cursor: Cursor, count: int) -> list[float]:
    if cursor.choice(2):
        try:
            # The size in zstd's own header is not trusted to bound the output.
            planes = zstandard.ZstdDecompressor().stream_reader(cursor.blob()).read(8 * count + 1)
        except zstandard.ZstdError:
            raise NotVerified("compressed doubles are malformed") from None
        cursor.check(len(planes) == 8 * count)
    else:
        planes = cursor.take(8 * count)
    return [struct.unpack("<d", planes[i::count])[0] for i in range(count)]


def _values(cursor: Cursor, count: int) -> list[Value]:
    scale, kinds, numbers = 10.0**cursor.choice(19), _ints(cursor, count), _ints(cursor, count)
    raw = iter(_raw_doubles(cursor, kinds.count(RAW)) if RAW in kinds else [])
    values: list[Value] = []
    for kind, number in zip(kinds, numbers):
        if kind in (INTEGER, RAW):
            values.append(number if kind == INTEGER else next(raw))
        else:
            cursor.check(kind in NUDGES)
            bits = int.from_bytes(struct.pack("<d", float(number) / scale), "little")
            values.append(struct.unpack("<d", u64(bits + NUDGES[kind]))[0])
    return values


def _row_value(cursor: Cursor) -> Value:
    form = cursor.choice(21)
    if form == ROW_RAW:
        return float(struct.unpack("<d", cursor.take(8))[0])
    return cursor.svarint() if form == ROW_INTEGER else float(cursor.svarint()) / 10.0**form


def decode(data: bytes, window: range, columns: Container[int]) -> Points:
    """Refuses times that are not in `window`, and columns that are not in `columns`."""
    points: Points = {}
    times: list[int] = []
    previous, total, row_time = -1, 0, 0

    def read_row(cursor: Cursor, first: int) -> None:
        nonlocal previous, total, row_time
        width = cursor.varint()
        row_time = (row_time + cursor.svarint() + 2**63) % 2**64 - 2**63
        total += width
        cursor.check(first > previous and width > 0 and total <= MAX_POINTS)
        require(row_time in window, "a point is outside its window")
        for previous in range(first, first + width):
            require(previous in columns, "a point is in a column that its window does not have")
            points[previous] = [(row_time, _row_value(cursor))]

    def read_column(cursor: Cursor) -> None:
        nonlocal times, previous, total
        column, count = cursor.varint(), cursor.varint()
        if count == 0:
            read_row(cursor, column)
            return
        total += count
        cursor.check(column > previous and total <= MAX_POINTS)
        if not cursor.choice(2):
            times = _ints(cursor, count)
        cursor.check(len(times) == count and times == sorted(times))
        require(times[0] in window and times[-1] in window, "a point is outside its window")
        require(column in columns, "a point is in a column that its window does not have")
        points[column] = list(zip(times, _values(cursor, count)))
        previous = column

    cursor = Cursor(data, "a list of points")
    cursor.signed_format()
    cursor.repeated(read_column)
    return points
