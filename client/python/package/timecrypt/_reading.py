"""Scans a stream's points into NumPy arrays, which the library fills."""

import contextlib
import ctypes
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _streams, _times
from ._connection import Work
from ._errors import DeniedError, IncompleteError, InvalidError, LimitError
from ._library import (TYPE_DOUBLE, TYPE_INT, TYPE_NONE, TYPE_TEXT, Handle, array_of, decode, lib,
                       owned)

FIRST_POINTS = 1 << 18
MOST_GROWTH = 64  # a count is only a hint
STAT_COUNT = 0
SCAN_TEXT = 2


@dataclass
class Points:
    times_ns: _times.Nanoseconds
    columns: dict[str, NDArray[Any]]
    zone: str
    units: dict[str, str]


class Number(ctypes.Union):
    _fields_ = [("i", ctypes.c_int64), ("d", ctypes.c_double), ("text", ctypes.c_char_p)]


class Value(ctypes.Structure):
    _fields_ = [("type", ctypes.c_int), ("number", Number)]


def typed(values: NDArray[np.float64], types: NDArray[np.uint8]) -> NDArray[Any]:
    """Gives tc_scalars their type: int64 if all are integers, masked where there is no value; and
    otherwise float64, with NaN there."""
    is_int = types == TYPE_INT
    if not is_int.any():
        return values
    integers = values.view(np.int64)
    if (types == TYPE_DOUBLE).any():
        values[is_int] = integers[is_int]
        return values
    return integers if is_int.all() else np.ma.MaskedArray(  # type: ignore[no-untyped-call]
        integers, ~is_int)


def _expected_rows(work: Work, stream: Handle, names: list[bytes], ends: tuple[int, int]) -> int:
    """The count of the fullest column, which the index has at once."""
    with contextlib.suppress(DeniedError, IncompleteError, InvalidError, LimitError), \
            owned(lib.tc_query_free, lib.tc_query_new, work.client) as query:
        lib.tc_query_add_stream(query, stream)
        lib.tc_query_add_stat(query, STAT_COUNT)
        lib.tc_query_set_range(query, *ends)
        for name in names:
            lib.tc_query_add_column(query, name)
        with owned(lib.tc_result_free, lib.tc_query_run, query) as result:
            return int(np.nanmax([0] + [lib.tc_result_double(result, row, STAT_COUNT)
                                        for row in range(lib.tc_result_row_count(result))]))
    return 0


def _grown(array: NDArray[Any], capacity: int) -> NDArray[Any]:
    larger = np.empty(capacity, array.dtype)
    larger[:len(array)] = array
    return larger


def _scan_numbers(work: Work, stream: Handle, scan: Handle, names: list[bytes],
                  ends: tuple[int, int]) -> list[NDArray[Any]]:
    """The times, and then each column."""
    width, rows, count = len(names), 0, ctypes.c_size_t(1)
    capacity = max(FIRST_POINTS // max(width, 1), 64)
    dtypes = [np.dtype(code) for code in "q" + "d" * width + "B" * width]
    arrays = [np.empty(capacity, dtype) for dtype in dtypes]
    while count.value > 0:
        if rows == capacity:
            # One row to spare lets the scan say that it has ended.
            expected = _expected_rows(work, stream, names, ends) + 1
            capacity = min(expected, MOST_GROWTH * rows) if expected > rows else 2 * rows
            for i, array in enumerate(arrays):
                arrays[i] = _grown(array, capacity)
        places = np.array([array.ctypes.data + rows * array.itemsize for array in arrays], np.uintp)
        lib.tc_scan_next_many(scan, capacity - rows, int(places[0]), places[1:].ctypes.data,
                              places[1 + width:].ctypes.data, ctypes.byref(count))
        rows += count.value
    for array in arrays:
        array.resize(rows, refcheck=False)
    return [arrays[0], *map(typed, arrays[1:1 + width], arrays[1 + width:])]


def _scan_with_text(scan: Handle, width: int) -> list[NDArray[Any]]:
    times_ns: list[int] = []
    cells: list[list[object]] = [[] for _ in range(width)]
    time_ns, row = ctypes.c_int64(), ctypes.POINTER(Value)()
    while lib.tc_scan_next(scan, ctypes.byref(time_ns), ctypes.byref(row)) == 0 and row:
        times_ns.append(time_ns.value)
        for i, column in enumerate(cells):
            kind, number = row[i].type, row[i].number
            column.append(None if kind == TYPE_NONE else decode(number.text) if kind == TYPE_TEXT
                          else number.i if kind == TYPE_INT else number.d)
    return [np.array(times_ns, np.int64), *map(_array_of_cells, cells)]


def _array_of_cells(cells: list[object]) -> NDArray[Any]:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {int}:
        return typed(np.array([cell or 0 for cell in cells], np.int64).view(np.float64),
                     np.array([cell is not None for cell in cells], np.uint8))
    return np.array(cells, object if str in kinds else np.float64)


def _as_booleans(values: NDArray[Any]) -> NDArray[Any]:
    """Unless other numbers have been written to the column since."""
    is_boolean = values.dtype == np.int64 and not np.any((values < 0) | (values > 1))
    return values.astype(np.bool_) if is_boolean else values


def read(work: Work, name: bytes, start: bytes | None, end: bytes | None, wanted: list[bytes],
         text: bool) -> Points:
    with _streams.one(work, name) as stream:
        for column in wanted:
            has_text = lib.tc_stream_has_text_column(stream, column)
            if not lib.tc_stream_has_column(stream, column) and not (text and has_text):
                raise InvalidError(f"{decode(name)} has no column {decode(column)!r}"
                                   + (" of numbers; read it with text=True" if has_text else ""))
        ends = _times.range_in(stream, start, end)
        with owned(lib.tc_scan_close, lib.tc_scan_open_with, stream,
                   array_of(ctypes.c_char_p, wanted), len(wanted), *ends,
                   SCAN_TEXT if text else 0) as scan:
            names = [lib.tc_scan_column_name(scan, i)
                     for i in range(lib.tc_scan_column_count(scan))]
            times_ns, *arrays = (_scan_with_text(scan, len(names)) if text else
                                 _scan_numbers(work, stream, scan, names, ends))
        columns = {decode(column): _as_booleans(values)
                   if lib.tc_stream_has_boolean_column(stream, column) else values
                   for column, values in zip(names, arrays)}
        units = {decode(column): decode(unit) for column in names
                 if (unit := lib.tc_stream_column_unit(stream, column))}
        return Points(times_ns, columns, _times.zone_name(lib.tc_stream_zone(stream)), units)
