"""Checks a frame, and then writes its columns a block of rows at a time."""

import contextlib
import ctypes
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import]
from numpy.typing import NDArray

from . import _streams, _times
from ._connection import Work
from ._errors import InvalidError, LimitError, NotFoundError
from ._library import Handle, array_of, decode, encode, lib, make, owned

# Well below the writer's queue, so that all columns of a window go in one commit.
BLOCK_POINTS = 1 << 18
MAX_TEXT_BYTES = 1 << 20

# The dtype that a column of objects gets, by what pandas finds in it.
OBJECT_DTYPES = {"integer": "Int64", "floating": "float64", "mixed-integer-float": "float64",
                 "decimal": "float64", "boolean": "boolean", "empty": "float64"}


@dataclass
class Column:
    """`values` are float64, int64, bool, or objects that hold encoded texts."""

    name: bytes
    values: NDArray[Any]
    missing: NDArray[np.bool_] | None
    unit: bytes | None

    def reorder(self, order: NDArray[np.intp]) -> None:
        self.values = self.values[order]
        self.missing = None if self.missing is None else self.missing[order]


@dataclass
class Settings:
    zone: bytes | None
    window: bytes | None
    keep_duplicates: bool


def frame_of(data: Any, times: Any) -> Any:
    """A DataFrame with a DatetimeIndex."""
    if isinstance(data, pd.Series):
        data = data.to_frame("value" if data.name is None else data.name)
    elif isinstance(data, (Mapping, np.ndarray)) and times is not None:
        arrays = data if isinstance(data, Mapping) else {"value": data}
        data = pd.DataFrame({name: _positional(name, values, len(times))
                             for name, values in arrays.items()},
                            index=pd.RangeIndex(len(times)), copy=False)
    elif not isinstance(data, pd.DataFrame):
        raise TypeError("data must be a DataFrame or a Series; or, with times, an array or a dict "
                        f"of arrays; not {type(data).__name__}")
    index = data.index if times is None else pd.Index(times)
    if not isinstance(index, pd.DatetimeIndex) and len(index) > 0:
        raise InvalidError(f"the times are of type {index.dtype}; make a DatetimeIndex of them, as "
                           "with pandas.to_datetime and set_index")
    if len(index) != len(data):
        raise InvalidError(f"there are {len(index)} times for {len(data)} rows")
    data = data.copy(deep=False)
    data.index = pd.DatetimeIndex(index)
    return data


def _positional(name: object, values: Any, count: int) -> Any:
    """Without any index of its own, by which pandas would align it."""
    if np.ndim(values) != 1 or len(values) != count:
        raise InvalidError(f"the column {name!r} must have one value for each of the {count} times")
    is_masked = isinstance(values, np.ma.MaskedArray)
    return masked_to_pandas(values) if is_masked else pd.Series(values).array


def masked_to_pandas(values: Any) -> Any:
    kind = {"i": pd.arrays.IntegerArray, "u": pd.arrays.IntegerArray,
            "b": pd.arrays.BooleanArray}.get(values.dtype.kind)
    mask = np.zeros(len(values), np.bool_) | values.mask
    return kind(values.data, mask) if kind else pd.Series(values).array


def _encode_text(value: object, name: str) -> bytes:
    text = encode(value, f"a text of the column {name!r}")
    if len(text) > MAX_TEXT_BYTES:
        raise LimitError(f"a text of the column {name!r} has over {MAX_TEXT_BYTES} bytes")
    return text


def _values_of(series: Any, missing: NDArray[np.bool_], name: str) -> NDArray[Any]:
    if series.dtype.kind in "OU":
        present = series.astype(object)[~missing]
        found = pd.api.types.infer_dtype(present)
        if found == "string":
            texts = np.empty(len(series), object)
            texts[~missing] = [_encode_text(text, name) for text in present]
            return texts
        if found not in OBJECT_DTYPES:
            raise InvalidError(f"the column {name!r} has {found} values; it needs numbers, "
                               "booleans or text")
        try:
            series = series.astype(object).where(~missing, None).astype(OBJECT_DTYPES[found])
        except (OverflowError, TypeError):
            raise InvalidError(f"the column {name!r} has a number beyond 64 bits") from None
    kind = series.dtype.kind
    if kind not in "fiub":
        raise InvalidError(f"the column {name!r} is of type {series.dtype}; it needs numbers, "
                           "booleans or text")
    if kind == "u" and (series[~missing] > np.uint64(2**63 - 1)).any():
        raise InvalidError(f"the column {name!r} has an integer above 2^63 - 1")
    dtype = np.dtype({"f": np.float64, "b": np.bool_}.get(kind, np.int64))
    is_plain = isinstance(series.dtype, np.dtype)
    return np.ascontiguousarray(
        series.to_numpy() if is_plain else series.to_numpy(dtype, na_value=dtype.type(0)), dtype)


def columns_of(frame: Any, units: Mapping[str, str] | None) -> list[Column]:
    """Those that have a point. A cell that pandas counts as missing is none."""
    names = [str(name) if isinstance(name, (int, np.integer)) else name for name in frame.columns]
    encoded = [encode(name, "a column's name") for name in names]
    if len(set(encoded)) < len(encoded):
        raise InvalidError(f"two columns are named {max(names, key=names.count)!r}")
    for name in set(units or ()) - set(names):
        raise InvalidError(f"there is a unit for {name!r}, but no such column")
    columns = []
    for name, encoded_name, (_, series) in zip(names, encoded, frame.items()):
        missing = series.isna().to_numpy()
        unit = encode(units[name], "a unit") if units and name in units else None
        if not missing.all():
            columns.append(Column(encoded_name, _values_of(series, missing, name),
                                  missing if missing.any() else None, unit))
    return columns


def _append(handle: Handle, column: Column, times_ns: _times.Nanoseconds, rows: slice) -> None:
    times_ns, values = times_ns[rows], column.values[rows]
    if column.missing is not None:
        present = ~column.missing[rows]
        times_ns, values = times_ns[present], values[present]
    if values.dtype == object:
        for time_ns, text in zip(times_ns.tolist(), values):
            lib.tc_column_append_text(handle, time_ns, text)
        return
    append = {"f": lib.tc_column_append_many, "i": lib.tc_column_append_many_ints,
              "b": lib.tc_column_append_many_bools}[values.dtype.kind]
    append(handle, times_ns.ctypes.data, values.ctypes.data, len(values))


def _in_order(times_ns: _times.Nanoseconds, columns: list[Column]) -> _times.Nanoseconds:
    if not (times_ns[1:] < times_ns[:-1]).any():
        return times_ns
    order = np.argsort(times_ns, kind="stable")
    for column in columns:
        column.reorder(order)
    return times_ns[order]


def _warn_of_repeats(work: Work, times_ns: _times.Nanoseconds, columns: list[Column]) -> None:
    if not (times_ns[1:] == times_ns[:-1]).any():
        return
    each = (times_ns if column.missing is None else times_ns[~column.missing] for column in columns)
    if lost := sum(np.count_nonzero(own[1:] == own[:-1]) for own in each):
        work.warnings.append(f"{lost} points share their time and column with a later one, which "
                             "replaces them; see keep_duplicates")


@contextlib.contextmanager
def _new_stream(work: Work, name: bytes, zone: bytes, window: bytes | None,
                times_ns: _times.Nanoseconds, column_count: int) -> Iterator[Handle]:
    with owned(lib.tc_stream_options_free, lib.tc_stream_options_new) as options:
        lib.tc_stream_options_set_zone(options, zone)
        if window is None:
            lib.tc_stream_options_fit_window(options, times_ns.ctypes.data, len(times_ns),
                                             column_count)
        else:
            lib.tc_stream_options_set_window(options, window)
        with owned(lib.tc_stream_close, lib.tc_stream_create, work.client, name, options) as stream:
            yield stream


def write(work: Work, name: bytes, index: Any, columns: list[Column], settings: Settings) -> None:
    if not columns:
        return
    with contextlib.ExitStack() as stack:
        stream = None
        with contextlib.suppress(NotFoundError):
            stream = stack.enter_context(_streams.one(work, name))
        if settings.zone is not None:
            zone = decode(settings.zone)
        else:
            zone = (_times.name_of(index.tz) if stream is None else
                    _times.zone_name(lib.tc_stream_zone(stream)))
        times_ns = _in_order(_times.nanoseconds_of(index, zone), columns)
        if stream is None:
            stream = stack.enter_context(_new_stream(work, name, zone.encode(), settings.window,
                                                     times_ns, len(columns)))
        numbers = [column.name for column in columns if column.values.dtype != object]
        lib.tc_stream_check_write(stream, array_of(ctypes.c_char_p, numbers), len(numbers))
        if not settings.keep_duplicates:
            _warn_of_repeats(work, times_ns, columns)

        writer = stack.enter_context(owned(lib.tc_writer_free, lib.tc_writer_new, work.client))
        lib.tc_writer_set_keep_duplicates(writer, settings.keep_duplicates)
        handles = [make(lib.tc_writer_column, writer, stream, column.name) for column in columns]
        for handle, column in zip(handles, columns):
            if column.unit is not None:
                lib.tc_column_set_unit(handle, column.unit)
        step = max(BLOCK_POINTS // len(columns), 1)
        for first in range(0, len(times_ns), step):
            for handle, column in zip(handles, columns):
                _append(handle, column, times_ns, slice(first, first + step))
        lib.tc_writer_finish(writer, 0)
