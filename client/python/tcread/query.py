"""Asks for the pieces of a plan, and merges what verifies: the checks in "A range of time"."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby

from timecrypt.v1 import timecrypt_pb2 as pb

from . import records
from .aggregate import COUNT, MAX, MIN, SUM, Aggregate, column_elements
from .codec import Points
from .connection import Call
from .definition import Series
from .encoding import Cursor
from .errors import BadInput, NotPermitted, require
from .manifest import Run, Tail
from .plan import Piece, plan
from .stream import Stream

WANTED = COUNT | SUM | MIN | MAX

# An ask, and what takes its answer from the call. That knows what to expect from the manifest.
Step = tuple[pb.Ask, Callable[[Call], None]]


class Batch:
    """Columns of one group that the same series have, so that they share a plan."""

    def __init__(self, stream: Stream, columns: list[int], sources: list[Series], times: range):
        self.stream, self.group = stream, columns[0] // 16
        self.totals = {column: Aggregate() for column in columns}
        self.parts, self._pieces = plan(stream, times, sources, WANTED)

    def steps(self) -> Iterator[Step]:
        tail = self.stream.body.tail
        for piece in self._pieces:
            runs = self.stream.runs(piece.series, piece.windows)
            if tail and piece.times and piece.windows.start == tail.window:
                ask = pb.Ask(kind=pb.Ask.TAIL, span=pb.Span(first=tail.window, end=tail.window + 1))
                yield ask, partial(self._take_tail, tail, piece.times)
            for _, alike in groupby(runs, key=lambda run: (run.generation, run.tagged)):
                yield from self._run_steps(piece, list(alike))

    def _run_steps(self, piece: Piece, runs: list[Run]) -> Iterator[Step]:
        adds = not piece.times and bool(self.parts & (COUNT | SUM))
        # A reader could have forged a sum that has no writers' tag.
        adds_records = adds and self.stream.distrusts_readers and not runs[0].tagged
        if adds and not adds_records:
            yield self._sum_step(piece.series, runs)
        if adds_records or piece.times or self.parts & (MIN | MAX):
            ask = pb.Ask(kind=pb.Ask.RECORDS, span=self._span(piece.series, runs),
                         with_digest=self.stream.distrusts_readers, with_chunk=bool(piece.times))
            yield ask, partial(self._take_records, piece, runs, adds_records)

    def _span(self, series: Series, runs: list[Run]) -> pb.Span:
        return pb.Span(series=series.number, group=self.group,
                       first=runs[0].windows.start, end=runs[-1].windows.stop)

    def _sum_step(self, series: Series, runs: list[Run]) -> Step:
        def take(call: Call) -> None:
            data = call.take("sum").sum
            opened = records.open_sum(self.stream, series, runs, list(self.totals), data)
            for column, fields in opened.items():
                self.totals[column].add_fields(fields, series.parts)

        held = series.columns(self.group, len(self.stream.columns))
        return pb.Ask(kind=pb.Ask.SUM, span=self._span(series, runs),
                      column_mask=sum(1 << held.index(column) for column in self.totals),
                      column_elements=column_elements(series.parts) + runs[0].tagged), take

    def _take_records(self, piece: Piece, runs: list[Run], adds: bool, call: Call) -> None:
        series = piece.series
        for run in runs:
            stored = series.columns(self.group, run.columns)
            for window in run.windows if stored else []:
                record = call.take("record").record
                require((record.series, record.group, record.window)
                        == (series.number, self.group, window), "a record is out of place")
                require(not record.keep_chunk and (piece.times or not record.chunk)
                        and (self.stream.distrusts_readers or not (record.digest or record.mac)),
                        "a record has a field too many")
                if self.stream.distrusts_readers:
                    records.check_mac(self.stream, series, run, self.group, window,
                                      record.digest, record.summary, record.mac)
                if adds:
                    one = [replace(run, windows=range(window, window + 1))]
                    opened = records.open_sum(self.stream, series, one, stored, record.digest)
                    for column in self.totals.keys() & opened.keys():
                        self.totals[column].add_fields(opened[column], series.parts)
                ref, summaries = records.open_summary(
                    self.stream, series, run, self.group, window, record.summary)
                if piece.times:
                    points = records.open_chunk(self.stream, window, stored, ref, record.chunk)
                    self._add_points(points, piece.times)
                    continue
                with Cursor(summaries, "a summary") as cursor:
                    for column in stored:
                        self.totals.get(column, Aggregate()).add_summary(cursor, series.parts)

    def _take_tail(self, tail: Tail, times: range, call: Call) -> None:
        segments = [call.take("segment").segment for _ in range(tail.segments)]
        self._add_points(records.open_tail(self.stream, tail, segments), times)

    def _add_points(self, points: Points, times: range) -> None:
        for column, total in self.totals.items():
            for time, value in points.get(column, []):
                if time in times:
                    total.add_point(value)


def _batches(stream: Stream, times: range, names: list[str]) -> list[Batch]:
    if unknown := set(names) - set(stream.columns):
        raise BadInput(f"the stream has no column {min(unknown)!r}")
    readable = [s for s in stream.config.series if stream.spans(s) and s.parts & WANTED]
    if not readable:
        raise NotPermitted("your grants have none of count, sum, min and max")
    alike = defaultdict(list)
    for column, name in enumerate(stream.columns):
        group = column // 16
        sources = tuple(s.number for s in readable if column in s.columns(group, column + 1))
        if name in names and not sources:
            raise NotPermitted(f"your grants do not have the column {name!r}")
        if sources and (name in names or not names):
            alike[group, sources].append(column)
    return [Batch(stream, columns, [stream.config.series[n] for n in sources], times)
            for (_, sources), columns in alike.items()]


def query(stream: Stream, call: Call, times: range,
          names: list[str]) -> dict[str, tuple[int, Aggregate]]:
    """For each of the named columns, or else all that are granted: its known parts and totals."""
    batches = _batches(stream, times, names)
    steps = [step for batch in batches for step in batch.steps()]
    version = stream.version
    call.send(pb.StreamRead(stream=stream.id, cached_version=version, trusted_version=version,
                            asks=[ask for ask, _ in steps]))
    head = call.take("head").head
    require((head.version, head.hash) == (version, stream.leaf)
            and not (head.manifest or head.definition or head.peaks or head.proof
                     or head.written_proof),
            "the stream changed within one call")
    for _, take in steps:
        take(call)
    call.take("end")
    found = {c: (batch.parts, total) for batch in batches for c, total in batch.totals.items()}
    return {stream.columns[column]: found[column] for column in sorted(found)}
