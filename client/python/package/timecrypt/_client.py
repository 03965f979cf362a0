"""The connection to a service, and all that can be done on it."""

import os
import weakref
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd  # type: ignore[import]
from numpy.typing import ArrayLike, NDArray

from . import _querying, _reading, _sharing, _streams, _times, _writing
from ._connection import Connection, Work, run_interruptibly
from ._errors import Error, InvalidError
from ._library import decode, encode, encode_all, encode_optional, lib, make, owned
from ._times import Time, text_of

Path = str | os.PathLike[str]
Names = str | Iterable[str]

MAX_TIMEOUT_S = (2**32 - 1) // 1000


def _encode_path(path: Path | None, what: str) -> bytes | None:
    if path is not None and b"\0" in os.fsencode(path):
        raise InvalidError(f"{what} has a NUL character")
    return None if path is None else os.fsencode(path)


def init(home: Path | None = None, *, passphrase: str | None = None) -> str:
    """Makes an identity, as `timecrypt init` does, and returns its public id.

    Without the file `identity` in that home, or its recovery key, nobody can read the data.
    """
    arguments = [_encode_path(home, "home")]
    create = lib.tc_identity_create
    if passphrase is not None:
        create = lib.tc_identity_create_protected
        arguments.append(encode(passphrase, "passphrase"))
    with owned(lib.tc_identity_free, create, *arguments) as identity:
        return decode(lib.tc_identity_id(identity))


def connect(server: str | None = None, *, home: Path | None = None, ca: Path | None = None,
            passphrase: str | None = None, timeout: float | None = None) -> "Client":
    """Opens a client, which connects on first use.

    The defaults are the command line's: TIMECRYPT_SERVER, TIMECRYPT_HOME, TIMECRYPT_CA and
    TIMECRYPT_PASSPHRASE. A call gives up after `timeout` seconds without progress; 15 by default.
    """
    return Client(server, home=home, ca=ca, passphrase=passphrase, timeout=timeout)


class Client:
    """A connection, made by `connect`. Threads may share one.

    A time is a text such as "2025-01-01", "now" or "-7d", or a date or a time of Python, pandas or
    NumPy. One without a zone is local time in the stream's. A range includes its start only.
    """

    def __init__(self, server: str | None = None, *, home: Path | None = None,
                 ca: Path | None = None, passphrase: str | None = None,
                 timeout: float | None = None) -> None:
        if timeout is not None and not 0 < timeout <= MAX_TIMEOUT_S:
            raise InvalidError(f"timeout must be above 0, and at most {MAX_TIMEOUT_S} seconds")
        servers = encode_optional(server, "server")
        secret = encode_optional(passphrase, "passphrase")
        home_path, ca_path = _encode_path(home, "home"), _encode_path(ca, "ca")

        def open_client() -> tuple[str, Connection]:
            load = lib.tc_identity_load if secret is None else lib.tc_identity_open
            with owned(lib.tc_identity_free, load, home_path) as identity:
                if secret is not None:
                    lib.tc_identity_unlock(identity, secret)
                return (decode(lib.tc_identity_id(identity)),
                        Connection(make(lib.tc_client_open, identity, servers)))

        def configure(work: Work) -> None:
            if ca_path is not None:
                lib.tc_client_set_ca(work.client, ca_path)
            if timeout is not None:
                lib.tc_client_set_timeout(work.client, max(int(timeout * 1000), 1))

        self._id, self._connection = run_interruptibly(open_client)
        weakref.finalize(self, self._connection.close)
        self._connection.run(configure)

    @property
    def id(self) -> str:
        """The public id, with which others share."""
        return self._id

    def close(self) -> None:
        """Wipes the keys, as soon as other threads' calls have ended."""
        self._connection.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError("a Client cannot be copied or pickled; connect again instead")

    def write(self, stream: str, data: pd.DataFrame | pd.Series | Mapping[str, ArrayLike]
              | NDArray[Any], *, times: ArrayLike | None = None, tz: str | None = None,
              window: str | None = None, units: Mapping[str, str] | None = None,
              keep_duplicates: bool = False) -> None:
        """Writes a frame with a DatetimeIndex, or arrays with their `times`. It is durable when
        this returns, and writing it again after a failure is safe.

        Columns hold numbers, booleans or text. A missing cell is no point. A point replaces any
        other at its time, unless `keep_duplicates` keeps all of this frame's.

        `tz` is the zone of times that have none, and of a new stream; otherwise that is the index's
        zone, or UTC. A new stream's `window` is chosen from the times, unless it is given.
        """
        name = encode(stream, "stream")
        settings = _writing.Settings(encode_optional(tz, "tz"), encode_optional(window, "window"),
                                     bool(keep_duplicates))
        frame = _writing.frame_of(data, times)
        columns = _writing.columns_of(frame, units)
        self._connection.run(
            lambda work: _writing.write(work, name, frame.index, columns, settings))

    def read(self, stream: str, *, start: Time | None = None, end: Time | None = None,
             columns: Names | None = None, tz: str | None = None,
             text: bool = False) -> pd.DataFrame:
        """The points, indexed by time in the stream's zone or in `tz`.

        Integers and booleans keep their type, which is a nullable one if cells are missing.
        `text` includes columns of text, and is much slower. attrs["units"] has the columns' units.
        """
        if tz is not None:
            _times.pandas_zone(decode(encode(tz, "tz")))
        arguments = (encode(stream, "stream"), text_of(start, "start"), text_of(end, "end"),
                     encode_all(columns, "a column"), bool(text))
        points = self._connection.run(lambda work: _reading.read(work, *arguments))
        frame = pd.DataFrame(
            {name: _writing.masked_to_pandas(values) if isinstance(values, np.ma.MaskedArray)
             else values for name, values in points.columns.items()},
            index=_times.index_of(points.times_ns, tz or points.zone, "time"), copy=False)
        frame.attrs["units"] = points.units
        return frame

    def read_arrays(self, stream: str, *, start: Time | None = None, end: Time | None = None,
                    columns: Names | None = None
                    ) -> tuple[NDArray[np.datetime64], dict[str, NDArray[Any]]]:
        """The same numbers as NumPy arrays: the times in UTC, and each column. Where a column has
        no point, a float is NaN, and an integer or a boolean is masked."""
        arguments = (encode(stream, "stream"), text_of(start, "start"), text_of(end, "end"),
                     encode_all(columns, "a column"), False)
        points = self._connection.run(lambda work: _reading.read(work, *arguments))
        return points.times_ns.view("datetime64[ns]"), points.columns

    def query(self, streams: Names, *, stats: Names | None = None, every: str | None = None,
              start: Time | None = None, end: Time | None = None, columns: Names | None = None,
              tz: str | None = None, combine: bool = False, group_by: str | None = None,
              profile: Literal["hour", "weekday", "month"] | None = None,
              fill: Literal["none", "previous", "linear"] = "none", approx: bool = False,
              contacts_only: bool = False) -> pd.DataFrame:
        """Exact, verified statistics, with the rows and the columns of `timecrypt query --format
        csv`. `streams` are names or patterns, and the other arguments are that command's flags."""
        asked = _querying.Question(
            encode_all(streams, "a stream"), encode_all(columns, "a column"),
            _querying.stat_names(stats), text_of(start, "start"), text_of(end, "end"),
            encode_optional(every, "every"), encode_optional(tz, "tz"),
            encode_optional(group_by, "group_by"), profile, fill, bool(combine), bool(approx),
            bool(contacts_only))
        return self._connection.run(partial(_querying.run, asked=asked))

    def streams(self, pattern: str = "*") -> pd.DataFrame:
        """A row for each stream that matches, one's own or shared: its name, the caller's access,
        whether its owner is a stranger, and its window, zone and columns."""
        encoded = encode(pattern, "pattern")
        return self._connection.run(partial(_streams.describe, pattern=encoded))

    def delete(self, stream: str, *, start: Time | None = None, end: Time | None = None,
               all: bool = False) -> None:
        """Deletes the points in a range; or with `all`, the stream and its grants."""
        name, ends = encode(stream, "stream"), (text_of(start, "start"), text_of(end, "end"))
        if bool(all) == (ends != (None, None)):
            raise InvalidError("delete takes either start or end, or all=True")

        def delete(work: Work) -> None:
            with _streams.one(work, name) as handle:
                if all:
                    lib.tc_stream_delete(handle)
                else:
                    lib.tc_stream_delete_range(handle, *_times.range_in(handle, *ends))

        self._connection.run(delete)

    def grant(self, stream: str, reader: str, *, start: Time | None = None, end: Time | None = None,
              tz: str | None = None, resolution: str | None = None, columns: Names | None = None,
              stats: Names | None = None, write: bool = False, expires: Time | None = None,
              private: bool = False) -> dict[str, str]:
        """Shares a stream, or those that match a pattern, as `timecrypt grant` does. `reader` is an
        id or a contact. Returns what that discloses of each stream."""
        names = encode(stream, "stream"), encode(reader, "reader")
        terms = _sharing.Terms(
            text_of(start, "start"), text_of(end, "end"), encode_optional(tz, "tz"),
            encode_optional(resolution, "resolution"), encode_all(columns, "a column"),
            _querying.stat_names(stats), text_of(expires, "expires"), bool(write), bool(private))
        if (columns is not None and not terms.columns) or (stats is not None and not terms.stats):
            raise InvalidError("an empty list would share the default columns or statistics")
        return self._connection.run(lambda work: _sharing.grant(work, *names, terms))

    def revoke(self, stream: str, reader: str) -> list[str]:
        """Ends all of a reader's grants on a stream or a pattern, and returns those streams.
        Their standing grants go too, where the pattern covers them."""
        names = encode(stream, "stream"), encode(reader, "reader")
        return self._connection.run(lambda work: _sharing.revoke(work, *names))

    def grants(self, stream: str = "*") -> pd.DataFrame:
        """Who can see what: a row for each grant on a stream, or on those that match."""
        name = encode(stream, "stream")
        return self._connection.run(partial(_sharing.grants, name=name))

    def contacts(self) -> dict[str, str]:
        """Each contact's id, by name."""
        return self._connection.run(_sharing.contacts)

    def set_contact(self, name: str, id: str | None) -> None:
        """Names an id in this home; None removes the name."""
        arguments = encode(name, "name"), encode_optional(id, "id")

        def set_contact(work: Work) -> None:
            lib.tc_client_set_contact(work.client, *arguments)
            try:
                lib.tc_client_back_up_contacts(work.client)
            except Error as error:
                work.warnings.append(f"the server's copy of the contacts is out of date: {error}")

        self._connection.run(set_contact)
