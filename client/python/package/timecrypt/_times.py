"""Times and zones, between pandas and the library."""

import ctypes
import datetime
import re
from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import]
from numpy.typing import NDArray

from ._errors import InvalidError
from ._library import TIME_MAX, TIME_MIN, Handle, decode, encode, lib

Time = str | datetime.date | np.datetime64
Nanoseconds = NDArray[np.int64]

NAT = TIME_MIN


def text_of(time: Time | None, what: str) -> bytes | None:
    """As the library reads it. Without a zone it stays without one, and so is the stream's."""
    if time is None or isinstance(time, str):
        return None if time is None else encode(time, what)
    if time is pd.NaT or not isinstance(time, (datetime.date, np.datetime64)):
        raise TypeError(f"{what} must be a str, a date or a time, not {time!r}")
    try:
        moment = pd.Timestamp(time)
    except (OverflowError, ValueError) as error:
        raise InvalidError(f"{what}: {error}") from None
    if moment is pd.NaT:
        raise InvalidError(f"{what} is NaT")
    return encode((moment if moment.tz is None else moment.tz_convert("UTC")).isoformat(), what)


def range_in(stream: Handle, start: bytes | None, end: bytes | None) -> tuple[int, int]:
    ends = [ctypes.c_int64(TIME_MIN), ctypes.c_int64(TIME_MAX)]
    for text, time_ns in zip((start, end), ends):
        if text is not None:
            lib.tc_time_parse(lib.tc_stream_zone(stream), text, ctypes.byref(time_ns))
    return ends[0].value, ends[1].value


def zone_name(zone: Handle) -> str:
    return decode(lib.tc_zone_name(zone))


def pandas_zone(name: str) -> Any:
    """The zone's rules come from pandas. They only label times, except when writing naive ones."""
    if offset := re.fullmatch(r"([+-])(\d\d):?(\d\d)?", name):
        length = datetime.timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return datetime.timezone(-length if offset[1] == "-" else length)
    try:
        return pd.DatetimeTZDtype(tz=name).tz
    except (KeyError, ValueError):
        raise InvalidError(f"pandas knows no zone {name}; choose another with tz") from None


def name_of(zone: datetime.tzinfo | None) -> str:
    """Of an index's zone, for a new stream."""
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    offset = datetime.timedelta() if zone is None else zone.utcoffset(None)
    if isinstance(name, str):
        return name
    if offset is None:
        raise InvalidError(f"the index's zone, {zone}, has no name; name the stream's with tz")
    minutes = abs(offset) // datetime.timedelta(minutes=1)
    return f"{'-' if offset.days < 0 else '+'}{minutes // 60:02}:{minutes % 60:02}" \
        if offset else "UTC"


def index_of(times_ns: Nanoseconds, zone: str, name: str | None = None) -> Any:
    """A DatetimeIndex over the same memory."""
    return pd.DatetimeIndex(times_ns, dtype=pd.DatetimeTZDtype(tz=pandas_zone(zone)), name=name,
                            copy=False)


def nanoseconds_of(index: Any, zone: str) -> Nanoseconds:
    """Of a DatetimeIndex. One without a zone is local time in `zone`."""
    if index.hasnans:
        raise InvalidError(f"row {np.flatnonzero(index.isna())[0]} has no time")
    if index.tz is None:
        local = index.tz_localize(pandas_zone(zone), ambiguous="NaT", nonexistent="NaT")
        if local.hasnans:
            raise InvalidError(f"{index[local.isna()][0]} is skipped or repeated in {zone}; "
                               "say which time it is with the index's tz_localize")
        index = local
    try:
        # Before pandas 2, every index is in nanoseconds.
        index = index.as_unit("ns") if hasattr(index, "as_unit") else index
    except (OverflowError, ValueError):
        raise InvalidError("times must lie between the years 1678 and 2261") from None
    return np.ascontiguousarray(index.asi8)
