"""Opens streams by name or by pattern, and describes them."""

import contextlib
import ctypes
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd  # type: ignore[import]

from ._connection import Work
from ._errors import InvalidError, NotFoundError
from ._library import Handle, array_of, decode, lib, owned
from ._times import zone_name

ACCESS = dict(enumerate(["owner", "writer", "reader", "relay"]))


def _unescaped(name: bytes) -> bytes:
    return re.sub(rb"\\[,= /*\\]", b"", name)


def is_pattern(name: bytes) -> bool:
    return b"*" in _unescaped(name)


def owner_in(name: bytes) -> bytes | None:
    """What stands before the slash of OWNER/NAME."""
    found = re.match(rb"([^,/]*)/", _unescaped(name))
    return found[1] if found else None


@contextlib.contextmanager
def one(work: Work, name: bytes) -> Iterator[Handle]:
    if is_pattern(name):
        raise InvalidError(f"{decode(name)} is a pattern; give one of the names from streams()")
    with owned(lib.tc_stream_close, lib.tc_stream_open, work.client, name) as stream:
        yield stream


@contextlib.contextmanager
def named(work: Work, names: list[bytes]) -> Iterator[list[Handle]]:
    streams = (ctypes.c_void_p * len(names))()
    lib.tc_stream_open_many(work.client, array_of(ctypes.c_char_p, names), len(names), streams)
    try:
        for name, stream in zip(names, streams):
            if stream is None:
                raise NotFoundError(f"no such stream: {decode(name)}")
        yield list(streams)
    finally:
        for stream in streams:
            lib.tc_stream_close(stream)


@contextlib.contextmanager
def matching(work: Work, pattern: bytes, only_available: bool) -> Iterator[list[Handle]]:
    opener = lib.tc_stream_list_open_available if only_available else lib.tc_stream_list_open
    with owned(lib.tc_stream_list_close, opener, work.client, pattern) as found:
        work.warnings += (f"left out: {decode(lib.tc_stream_list_refusal(found, i))}"
                          for i in range(lib.tc_stream_list_refusal_count(found)))
        yield [lib.tc_stream_list_get(found, i) for i in range(lib.tc_stream_list_count(found))]


def column_names(stream: Handle) -> list[str]:
    numbers = [lib.tc_stream_column_name(stream, i)
               for i in range(lib.tc_stream_column_count(stream))]
    texts = [lib.tc_stream_text_column_name(stream, i)
             for i in range(lib.tc_stream_text_column_count(stream))]
    return [decode(name) for name in dict.fromkeys(numbers + texts)]


def describe(work: Work, pattern: bytes) -> Any:
    with matching(work, pattern, only_available=True) as streams:
        rows = [(decode(lib.tc_stream_name(stream)), ACCESS.get(lib.tc_stream_access(stream)),
                 lib.tc_stream_is_from_stranger(stream), decode(lib.tc_stream_window(stream)),
                 zone_name(lib.tc_stream_zone(stream)), column_names(stream))
                for stream in streams]
    return pd.DataFrame(rows, columns=["stream", "access", "stranger", "window", "zone", "columns"])
