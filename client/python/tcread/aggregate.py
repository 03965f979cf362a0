"""Exact totals of one column: "Numbers and aggregates"."""

from dataclasses import dataclass
from fractions import Fraction

from .encoding import Cursor, P

Value = int | float

ONE = 10**18
COUNT, SUM, SQUARES, MIN, MAX, FIRST, LAST, INTEGRAL, INCREASE, REGRESSION, HISTOGRAM = (
    1 << bit for bit in range(11))
ELEMENTS = {COUNT: 1, SUM: 2, SQUARES: 3, REGRESSION: 6}
SUMMARY_BYTES = {MIN: 8, MAX: 8, FIRST: 16, LAST: 16, INTEGRAL: 24, INCREASE: 24}


def column_elements(parts: int) -> int:
    """E, which counts the tag."""
    fields = sum(size for part, size in ELEMENTS.items() if parts & part)
    if parts & HISTOGRAM:
        fields += ((parts >> 16) + 4) // 3
    return fields + 1 if fields else 0


def fixed(value: Value) -> int | None:
    if isinstance(value, int):
        return value * ONE
    if not abs(value) <= 2**63:  # also true of NaN
        return None
    decimal = f"{value:.14e}"
    if float(decimal) == value and (scaled := Fraction(decimal) * ONE).denominator == 1:
        return scaled.numerator
    return round(Fraction(value) * ONE)


@dataclass
class Aggregate:
    """The parts that can be merged in any order."""

    count: int = 0
    left_out: int = 0
    sum: int = 0  # in units of 1 / ONE
    min: Value | None = None
    max: Value | None = None

    def _widen(self, value: Value, parts: int) -> None:
        if parts & MIN and (self.min is None or value < self.min):
            self.min = value
        if parts & MAX and (self.max is None or value > self.max):
            self.max = value

    def add_point(self, value: Value) -> None:
        if (units := fixed(value)) is None:
            self.left_out += 1
        else:
            self.count += 1
            self.sum += units
            self._widen(value, MIN | MAX)

    def add_fields(self, fields: list[int], parts: int) -> None:
        """From the opened digests of a series that stores `parts`."""
        rest = iter(fields)
        if parts & COUNT:
            left_out, count = divmod(next(rest), 2**64)
            self.left_out += left_out
            self.count += count
        if parts & SUM:
            low, high = next(rest), next(rest)
            self.sum += low + ((high - P if high >= 2**126 else high) << 86)

    def add_summary(self, cursor: Cursor, parts: int) -> None:
        """Reads one column's summary, in a series that stores `parts`."""
        flags = cursor.choice(32)
        for part, is_integer in ((MIN, flags & 2), (MAX, flags & 4)):
            if parts & part:
                value = cursor.i64() if is_integer else cursor.f64()
                if flags & 1:
                    self._widen(value, part)
        cursor.take(sum(size for part, size in SUMMARY_BYTES.items() if parts & part > MAX))
