"""Grants, revocations and contacts."""

import contextlib
import ctypes
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd  # type: ignore[import]

from . import _streams
from ._connection import Work
from ._errors import Error, InvalidError, NotFoundError, error_for
from ._library import Handle, array_of, decode, lib, owned
from ._querying import POINT_TIMES, STATS

GRANT_RANGE, GRANT_RESOLUTION, GRANT_WRITE = range(3)
ACCESS_OWNER = 0
CAUSE_NO_GRANT = 10

OutcomeVisitor = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int)
PermitVisitor = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)
RuleVisitor = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_bool)
ContactVisitor = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_char_p)


@dataclass
class Terms:
    start: bytes | None
    end: bytes | None
    zone: bytes | None
    resolution: bytes | None
    columns: list[bytes]
    stats: list[str]
    expires: bytes | None
    write: bool
    private: bool


@contextlib.contextmanager
def _selected(work: Work, name: bytes) -> Iterator[list[Handle]]:
    """A pattern that names no owner stands for the caller's own streams."""
    if not _streams.is_pattern(name):
        with owned(lib.tc_stream_close, lib.tc_stream_open_even_broken, work.client, name) as one:
            yield [one]
        return
    with _streams.matching(work, name, only_available=True) as streams:
        if _streams.owner_in(name) is None:
            streams = [each for each in streams if lib.tc_stream_access(each) == ACCESS_OWNER]
        if not streams:
            raise NotFoundError(f"none of your streams matches {decode(name)}")
        yield streams


def _last_failure(status: int) -> Error:
    return error_for(status, lib.tc_last_cause(), decode(lib.tc_last_error()))


def _set_terms(grant: Handle, terms: Terms) -> None:
    lib.tc_grant_set_range_text(grant, terms.start, terms.end, terms.zone)
    lib.tc_grant_set_private(grant, terms.private)
    if terms.resolution is not None:
        lib.tc_grant_set_resolution(grant, terms.resolution)
    if terms.expires is not None:
        lib.tc_grant_set_expiry_text(grant, terms.expires)
    for column in terms.columns:
        lib.tc_grant_add_column(grant, column)
    for name in terms.stats:
        if name not in STATS and name not in POINT_TIMES:
            raise InvalidError(f"{name!r} is not a statistic that a resolution can have")
        lib.tc_grant_add_stat(grant, (STATS | POINT_TIMES)[name])


def grant(work: Work, name: bytes, reader: bytes, terms: Terms) -> dict[str, str]:
    kind = (GRANT_WRITE if terms.write else
            GRANT_RANGE if terms.resolution is None else GRANT_RESOLUTION)
    disclosed: dict[str, str] = {}
    failures: list[Error] = []
    with owned(lib.tc_grant_free, lib.tc_grant_new, kind) as handle:
        def visit(_: object, stream: Handle, outcome: int) -> int:
            if outcome != 0:
                failures.append(_last_failure(outcome))
                return 0
            disclosed[decode(lib.tc_stream_name(stream))] = decode(
                lib.tc_grant_disclosure(handle)).rstrip()
            work.warnings += (line for line in decode(lib.tc_grant_warnings(handle)).splitlines()
                              if line not in work.warnings)
            return 0

        _set_terms(handle, terms)
        with _selected(work, name) as streams:
            lib.tc_stream_grant_many(array_of(ctypes.c_void_p, streams), len(streams), reader,
                                     handle, OutcomeVisitor(visit), None)
    if failures and disclosed:
        work.warnings.append(f"the grant failed for {len(failures)} streams, but "
                             f"{len(disclosed)} others have it")
    if failures:
        raise failures[0]
    return disclosed


def revoke(work: Work, name: bytes, reader: bytes) -> list[str]:
    """A pattern passes over the streams on which the reader has no grant."""
    revoked: list[str] = []
    removed_rules: list[bytes] = []
    failures: list[Error] = []

    def visit(_: object, stream: Handle, outcome: int) -> int:
        if outcome == 0:
            revoked.append(decode(lib.tc_stream_name(stream)))
        else:
            failures.append(_last_failure(outcome))
        return 0

    def note_rule(_: object, pattern: bytes, is_removed: bool) -> None:
        if is_removed:
            removed_rules.append(pattern)
        else:
            work.warnings.append(f"a rule still grants to {decode(reader)} on later streams that "
                                 f"match {decode(pattern)}")

    lib.tc_client_revoke_rules(work.client, name, reader, RuleVisitor(note_rule), None)
    try:
        with _selected(work, name) as streams:
            lib.tc_stream_revoke_many(array_of(ctypes.c_void_p, streams), len(streams), reader,
                                      OutcomeVisitor(visit), None)
    except NotFoundError:
        if not removed_rules:
            raise
    for failure in failures:
        if failure.cause != CAUSE_NO_GRANT or not (revoked or removed_rules):
            raise failure
    return revoked


def grants(work: Work, name: bytes) -> Any:
    rows: list[tuple[str, str, str]] = []
    with _selected(work, name) as streams:
        visit = PermitVisitor(lambda stream, permit: rows.append((
            decode(lib.tc_stream_name(stream)), decode(lib.tc_permit_holder(permit)),
            decode(lib.tc_permit_description(permit)))))
        for stream in streams:
            lib.tc_stream_each_grant(stream, visit, stream)
    return pd.DataFrame(rows, columns=["stream", "reader", "grant"])


def contacts(work: Work) -> dict[str, str]:
    found: dict[str, str] = {}
    lib.tc_client_each_contact(work.client, ContactVisitor(
        lambda _, name, identity: found.update({decode(name): decode(identity)})), None)
    return found
