"""Prints the verified count, sum, mean, min and max of each column of a stream, as CSV."""

import argparse
import csv
import getpass
import os
import re
import sqlite3
import sys
from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path

from .aggregate import COUNT, MAX, MIN, ONE, SUM, Aggregate
from .anchors import Anchors
from .connection import Connection
from .errors import BadInput, Failure, NotPermitted
from .grid import SECOND, Zone
from .identity import parse_identity
from .lookup import open_stream
from .query import query

TIME = r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?:(:\d\d)(?:\.(\d{1,9}))?)?(Z|[+-]\d\d:\d\d)?)?"


def parse_arguments(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tcread", description=__doc__)
    add = parser.add_argument
    add("stream", help="NAME, or OWNER_ID/NAME")
    add("--identity", required=True, type=Path, metavar="FILE", help="`identity` in your home")
    add("--state", required=True, type=Path, metavar="FILE",
        help="where to remember versions, so that a rollback is noticed")
    add("--server", default="127.0.0.1:7410", metavar="HOST:PORT", help="default: %(default)s")
    add("--ca", type=Path, metavar="FILE", help="the authority of the server's certificate")
    add("--from", required=True, dest="start", metavar="TIME",
        help="RFC 3339, or a date or time in the stream's zone")
    add("--to", required=True, dest="stop", metavar="TIME", help="the first time that is left out")
    add("--column", action="append", default=[], help="only this one; can be repeated")
    return parser.parse_args(arguments)


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None


def passphrase() -> bytes:
    if (given := os.environb.get(b"TIMECRYPT_PASSPHRASE")) is not None:
        return given
    if not sys.stdin.isatty():
        raise NotPermitted("the identity is locked: set TIMECRYPT_PASSPHRASE")
    return getpass.getpass("Passphrase: ").encode()


def parse_time(text: str, zone: Zone) -> int:
    try:
        if not (found := re.fullmatch(TIME, text)):
            raise ValueError("it is not a date or RFC 3339")
        day, clock, second, fraction, offset = found.groups("")
        moment = datetime.fromisoformat(f"{day}T{clock or '00:00'}{second}{offset}")
        if not 1678 <= moment.year <= 2261:
            raise ValueError("it is outside the years 1678 to 2261")
    except ValueError as error:
        raise BadInput(f"bad time {text!r}: {error}") from None
    seconds = int(moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp())
    return (seconds if offset else zone.instant(seconds)) * SECOND + int(fraction.ljust(9, "0"))


def decimal(units: int) -> str:
    whole, fraction = divmod(abs(units), ONE)
    return f"{'-' if units < 0 else ''}{whole}.{fraction:018}".rstrip("0").rstrip(".")


def row(name: str, parts: int, total: Aggregate) -> list[object]:
    """Leaves a cell empty if its part is not known, or there are no points."""
    has_sum = parts & SUM and (total.count or not parts & COUNT)
    return ["'" + name if name.startswith(tuple("=+-@")) else name,  # not a spreadsheet's formula
            total.count if parts & COUNT else None,
            decimal(total.sum) if has_sum else None,
            total.sum / (total.count * ONE) if has_sum and parts & COUNT else None,
            total.min if parts & MIN else None,
            total.max if parts & MAX else None]


def run(options: argparse.Namespace) -> None:
    caller = parse_identity(read_file(options.identity), passphrase)
    authority = read_file(options.ca) if options.ca else None
    with (closing(Connection(options.server, caller, authority)) as connection,
          closing(Anchors(str(options.state))) as anchors,
          open_stream(connection, options.stream, anchors) as (stream, resident, call)):
        times = range(*(parse_time(t, stream.config.zone) for t in (options.start, options.stop)))
        if not times:
            raise BadInput("--from must be before --to")
        results = query(stream, resident, call, times, options.column)
    # Nothing is printed until the whole answer has verified.
    output = csv.writer(sys.stdout, lineterminator="\n")
    output.writerow(["column", "count", "sum", "mean", "min", "max"])
    for name, (parts, total) in results.items():
        output.writerow(row(name, parts, total))
        if total.left_out:
            print(f"tcread: {total.left_out} values of {name!r} are NaN or beyond 2^63, "
                  "and were left out", file=sys.stderr)


def main(arguments: list[str] | None = None) -> int:
    options = parse_arguments(arguments)
    try:
        run(options)
        return 0
    except Failure as error:
        failure = error
    except sqlite3.Error as error:
        failure = Failure(f"cannot use {options.state}: {error}")
    except (OSError, OverflowError, UnicodeError) as error:
        failure = Failure(str(error))
    except KeyboardInterrupt:
        failure = Failure("interrupted")
    print(f"tcread: {failure}", file=sys.stderr)
    return failure.exit_code


if __name__ == "__main__":
    sys.exit(main())
