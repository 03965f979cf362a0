"""Runs a query, and copies its result into a DataFrame a column at a time."""

import contextlib
import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import]

from . import _streams, _times
from ._connection import Work
from ._errors import InvalidError, NotFoundError
from ._library import TIME_MAX, Handle, decode, lib, owned
from ._reading import typed
from ._writing import masked_to_pandas

STATS = {decode(name): number for number, name in enumerate(
    itertools.takewhile(bool, map(lib.tc_stat_name, itertools.count())))}
POINT_TIMES = {"first_time": STATS["first"], "last_time": STATS["last"]}
FILLS = ["none", "previous", "linear"]
PROFILES = [None, "hour", "weekday", "month"]

# By the bits of tc_row_mark.
MARKS = {
    1: "are empty because the data is not yet published",
    2: "lack the increase: with negative values it needs the points, which have decayed or are not "
       "granted",
    4: "have a reset that the next point undid; if that was false, the increase is too large",
    8: "leave out values that are NaN, infinite or beyond 2^63",
}


@dataclass
class Question:
    streams: list[bytes]
    columns: list[bytes]
    stats: list[str]
    start: bytes | None
    end: bytes | None
    every: bytes | None
    zone: bytes | None
    group_by: bytes | None
    profile: str | None
    fill: str
    combine: bool
    approximate: bool
    contacts_only: bool


def stat_names(stats: str | Iterable[str] | None) -> list[str]:
    """A text may list several, with commas."""
    names = stats.split(",") if isinstance(stats, str) else [] if stats is None else list(stats)
    if not all(isinstance(name, str) for name in names):
        raise TypeError("stats must be names, such as 'mean' or 'p95'")
    return list(dict.fromkeys(name.strip() for name in names))


def _quantile(name: str) -> tuple[float, int]:
    """Its fraction; and 0, 1 or 2 for the value, its lower bound or its upper."""
    found = re.fullmatch(r"(?:median|p(\d+(?:\.\d+)?))(_low|_high|)", name, re.ASCII)
    if not found or float(found[1] or 50) > 100:
        raise InvalidError(f"{name!r} is not a statistic; there are "
                           f"{', '.join([*STATS, *POINT_TIMES])}, median and p0 to p100")
    return float(found[1] or 50) / 100, ["", "_low", "_high"].index(found[2])


def _fractions(names: list[str]) -> list[float]:
    return list(dict.fromkeys(_quantile(name)[0] for name in names
                              if name not in STATS and name not in POINT_TIMES))


def _choice(choices: list[Any], chosen: object, what: str) -> int:
    if not isinstance(chosen, str | None) or chosen not in choices:
        raise InvalidError(f"{what} is one of {', '.join(map(repr, choices))}")
    return choices.index(chosen)


def _describe(query: Handle, asked: Question) -> None:
    profile, fill = _choice(PROFILES, asked.profile, "profile"), _choice(FILLS, asked.fill, "fill")
    if profile and (fill or asked.every is not None):
        raise InvalidError("profile makes its own rows, so it does not go with every or fill")
    if asked.combine and asked.group_by is not None:
        raise InvalidError("combine pools all streams, so it does not go with group_by")
    for name in asked.stats:
        if name in STATS or name in POINT_TIMES:
            lib.tc_query_add_stat(query, (STATS | POINT_TIMES)[name])
    for fraction in _fractions(asked.stats):
        lib.tc_query_add_quantile(query, fraction)
    for column in asked.columns:
        lib.tc_query_add_column(query, column)
    lib.tc_query_set_range_text(query, asked.start, asked.end)
    lib.tc_query_set_zone(query, asked.zone)
    lib.tc_query_set_every(query, asked.every)
    lib.tc_query_set_fill(query, fill)
    lib.tc_query_set_approximate(query, asked.approximate)
    lib.tc_query_set_combine(query, asked.combine)
    if profile:
        lib.tc_query_set_profile(query, profile)
    if asked.group_by is not None:
        lib.tc_query_set_group_by(query, asked.group_by)


def _add_matching(work: Work, query: Handle, pattern: bytes, contacts_only: bool) -> None:
    """Anyone can share a stream whose name a wildcard matches, which must not spoil the query."""
    owner = _streams.owner_in(pattern)
    strangers, count = set(), 0
    lib.tc_query_set_skip_deleted(query, True)
    with _streams.matching(work, pattern, only_available=False) as streams:
        for stream in streams:
            is_strangers = lib.tc_stream_is_from_stranger(stream)
            if is_strangers and contacts_only:
                continue
            count += 1
            if is_strangers and (owner is None or b"*" in owner):
                strangers.add(decode(lib.tc_stream_name(stream)).partition("/")[0])
                lib.tc_query_add_optional_stream(query, stream)
            else:
                lib.tc_query_add_stream(query, stream)
    if count == 0:
        raise NotFoundError(f"no stream matches {decode(pattern)}")
    if strangers:
        work.warnings.append(f"the pattern matches streams of {len(strangers)} owners who are not "
                             f"contacts, such as {min(strangers)}; see contacts_only")


def _add_streams(work: Work, query: Handle, asked: Question) -> None:
    for pattern in filter(_streams.is_pattern, asked.streams):
        _add_matching(work, query, pattern, asked.contacts_only)
    names = [name for name in asked.streams if not _streams.is_pattern(name)]
    with _streams.named(work, names) as streams:
        for name, stream in zip(names, streams):
            if asked.contacts_only and lib.tc_stream_is_from_stranger(stream):
                raise InvalidError(f"the owner of {decode(name)} is not a contact")
            lib.tc_query_add_stream(query, stream)


def _statistic(result: Handle, rows: int, name: str, fractions: list[float], zone: str) -> Any:
    if name in STATS:
        values, types = np.empty(rows), np.empty(rows, np.uint8)
        lib.tc_result_copy_values(result, 0, rows, STATS[name], values.ctypes.data,
                                  types.ctypes.data)
        numbers = typed(values, types)
        return masked_to_pandas(numbers) if isinstance(numbers, np.ma.MaskedArray) else numbers
    if name in POINT_TIMES:
        times_ns = np.empty(rows, np.int64)
        lib.tc_result_copy_point_times(result, 0, rows, POINT_TIMES[name], times_ns.ctypes.data)
        return _times.index_of(np.where(times_ns == TIME_MAX, _times.NAT, times_ns), zone)
    fraction, side = _quantile(name)
    sides = np.empty((3, rows))
    lib.tc_result_copy_quantiles(result, 0, rows, fractions.index(fraction),
                                 *(each.ctypes.data for each in sides))
    return sides[side]


def _frame_of(result: Handle, asked: Question) -> Any:
    rows, firsts = lib.tc_result_row_count(result), [0]
    while firsts[-1] < rows:
        firsts.append(firsts[-1] + lib.tc_result_series_length(result, firsts[-1]))
    lengths = np.diff(firsts)
    firsts.pop()
    zones = {_times.zone_name(lib.tc_result_zone(result, row)) for row in firsts}
    zone = zones.pop() if len(zones) == 1 else "UTC"
    starts_ns, ends_ns = np.empty(rows, np.int64), np.empty(rows, np.int64)
    lib.tc_result_copy_times(result, 0, rows, starts_ns.ctypes.data, ends_ns.ctypes.data)

    def labels(function: Any) -> Any:
        return np.array([decode(function(result, row)) for row in firsts], object).repeat(lengths)

    table = {"stream": labels(lib.tc_result_stream), "column": labels(lib.tc_result_column),
             "start": _times.index_of(starts_ns, zone), "end": _times.index_of(ends_ns, zone)}
    if asked.profile is not None:
        table[asked.profile] = (np.arange(rows) - np.array(firsts, np.int64).repeat(lengths)
                                + (asked.profile != "hour"))
    fractions = _fractions(asked.stats)
    for name in asked.stats or [name for name, number in STATS.items()
                                if lib.tc_result_has_stat(result, number)]:
        table[name] = _statistic(result, rows, name, fractions, zone)
    return pd.DataFrame(table)


def _note_warnings(work: Work, result: Handle) -> None:
    work.warnings += (f"left out: {decode(lib.tc_result_omission(result, i))}"
                      for i in range(lib.tc_result_omission_count(result)))
    marks = np.empty(lib.tc_result_row_count(result), np.uint32)
    lib.tc_result_copy_marks(result, 0, len(marks), marks.ctypes.data)
    work.warnings += (f"{count} of {len(marks)} rows {meaning}" for bit, meaning in MARKS.items()
                      if (count := np.count_nonzero(marks & bit)))


def run(work: Work, asked: Question) -> Any:
    with contextlib.ExitStack() as stack:
        query = stack.enter_context(owned(lib.tc_query_free, lib.tc_query_new, work.client))
        _describe(query, asked)
        _add_streams(work, query, asked)
        result = stack.enter_context(owned(lib.tc_result_free, lib.tc_query_run, query))
        _note_warnings(work, result)
        return _frame_of(result, asked)
