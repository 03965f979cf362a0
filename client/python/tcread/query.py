"""Asks for the sections of a plan, and merges what verifies: the checks in "A range of time"."""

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
from .grid import overlap
from .manifest import Run, Tail
from .plan import Section, plan
from .stream import Stream
from .tables import Block, OpenWindow

WANTED = COUNT | SUM | MIN | MAX

# Asks, and what takes their answers from the call. That knows what to expect from the manifest.
Step = tuple[list[pb.Ask], Callable[[Call], None]]


class Batch:
    """Columns of one group that the same series have, so that they share a plan."""

    def __init__(self, stream: Stream, columns: list[int], sources: list[Series], times: range):
        self.stream, self.group = stream, columns[0] // 16
        self.totals = {column: Aggregate() for column in columns}
        self.parts, self._sections = plan(stream, columns, times, sources, WANTED)

    def steps(self) -> Iterator[Step]:
        tail = self.stream.body.tail
        for section in self._sections:
            runs = self.stream.runs(section.series, section.windows)
            if tail and section.times and section.windows.start == tail.window:
                ask = pb.Ask(kind=pb.Ask.TAIL, span=pb.Span(first=tail.window, end=tail.window + 1))
                yield [ask], partial(self._take_tail, tail, section.times)
            if section.times and (window := self.stream.body.open.get(section.windows.start)):
                yield from self._open_steps(window, section.times)
            for _, alike in groupby(runs, key=self._layout):
                yield from self._run_steps(section, list(alike))

    def _layout(self, run: Run) -> tuple[int, bool, int]:
        """Runs can share a sum if they agree in this."""
        return run.generation, run.tagged, run.absent >> 16 * self.group & 0xffff

    def _open_steps(self, window: OpenWindow, times: range) -> Iterator[Step]:
        def ask(block: int, first: int, count: int) -> pb.Ask:
            return pb.Ask(kind=pb.Ask.PIECES, block=block, pieces=count,
                          span=pb.Span(group=first, first=window.window, end=window.window + 1))

        if not any(window.columns >> column & 1 for column in self.totals):
            return
        blocks = [block for block in window.blocks
                  if block.groups >> self.group & 1 and overlap(block.extent.times, times)]
        segments = window.segments if overlap(window.segment_extent.times, times) else 0
        asks = [ask(block.number, self.group, 1) for block in blocks]
        asks += [ask(0, 0, segments)] if segments else []
        yield asks, partial(self._take_open, window, blocks, segments, times)

    def _run_steps(self, section: Section, runs: list[Run]) -> Iterator[Step]:
        if not runs[0].present(self.totals):
            return
        adds = not section.times and bool(self.parts & (COUNT | SUM))
        # A reader could have forged a sum that has no writers' tag.
        adds_records = adds and self.stream.distrusts_readers and not runs[0].tagged
        if adds and not adds_records:
            yield self._sum_step(section.series, runs)
        if adds_records or section.times or self.parts & (MIN | MAX):
            ask = pb.Ask(kind=pb.Ask.RECORDS, span=self._span(section.series, runs),
                         with_digest=self.stream.distrusts_readers, with_chunk=bool(section.times))
            yield [ask], partial(self._take_records, section, runs, adds_records)

    def _span(self, series: Series, runs: list[Run]) -> pb.Span:
        return pb.Span(series=series.number, group=self.group,
                       first=runs[0].windows.start, end=runs[-1].windows.stop)

    def _sum_step(self, series: Series, runs: list[Run]) -> Step:
        def take(call: Call) -> None:
            data = call.take("sum").sum
            opened = records.open_sum(self.stream, series, runs, columns, data)
            for column, fields in opened.items():
                self.totals[column].add_fields(fields, series.parts)

        columns = runs[0].present(self.totals)
        held = runs[0].present(series.columns(self.group, len(self.stream.columns)))
        return [pb.Ask(kind=pb.Ask.SUM, span=self._span(series, runs),
                       column_mask=sum(1 << held.index(column) for column in columns),
                       column_elements=column_elements(series.parts) + runs[0].tagged)], take

    def _take_records(self, section: Section, runs: list[Run], adds: bool, call: Call) -> None:
        series = section.series
        for run in runs:
            stored = run.stored(series, self.group)
            for window in run.windows if stored else []:
                record = call.take("record").record
                require((record.series, record.group, record.window)
                        == (series.number, self.group, window), "a record is out of place")
                require(not record.keep_chunk and (section.times or not record.chunk)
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
                if section.times:
                    points = records.open_chunk(self.stream, window, stored, ref, record.chunk)
                    self._add_points(points, section.times)
                    continue
                with Cursor(summaries, "a summary") as cursor:
                    for column in stored:
                        self.totals.get(column, Aggregate()).add_summary(cursor, series.parts)

    def _take_tail(self, tail: Tail, times: range, call: Call) -> None:
        segments = [call.take("segment").segment for _ in range(tail.segments)]
        self._add_points(records.open_segments(self.stream, tail, segments), times)

    def _take_open(self, window: OpenWindow, blocks: list[Block], segments: int, times: range,
                   call: Call) -> None:
        points: Points = {}
        for block in blocks:
            records.overlay(points, records.open_piece(
                self.stream, window.window, block, self.group, call.take("segment").segment))
        if sealed := [call.take("segment").segment for _ in range(segments)]:
            records.overlay(points, records.open_segments(self.stream, window, sealed))
        self._add_points(points, times)

    def _add_points(self, points: Points, times: range) -> None:
        for column, total in self.totals.items():
            for time, value in points.get(column, []):
                if time in times:
                    total.add_point(value)


def _batches(stream: Stream, shown: dict[int, str], times: range, names: list[str]) -> list[Batch]:
    if unknown := set(names) - set(shown.values()):
        raise BadInput(f"the stream has no column {min(unknown)!r}")
    readable = [s for s in stream.config.series if stream.spans(s) and s.parts & WANTED]
    if not readable:
        raise NotPermitted("your grants have none of count, sum, min and max")
    alike = defaultdict(list)
    for column, name in shown.items():
        group = column // 16
        sources = tuple(s.number for s in readable if column in s.columns(group, column + 1))
        if name in names and not sources:
            raise NotPermitted(f"your grants do not have the column {name!r}")
        if sources and (name in names or not names):
            alike[group, sources].append(column)
    return [Batch(stream, columns, [stream.config.series[n] for n in sources], times)
            for (_, sources), columns in alike.items()]


def query(stream: Stream, resident: int, call: Call, times: range,
          names: list[str]) -> dict[str, tuple[int, Aggregate]]:
    """For each of the named columns, or else all that are granted: its known parts and totals."""
    shown = stream.columns_of(resident)
    batches = _batches(stream, shown, times, names)
    steps = [step for batch in batches for step in batch.steps()]
    version = stream.version
    call.send(pb.StreamRead(stream=stream.id, cached_version=version, trusted_version=version,
                            asks=[ask for asks, _ in steps for ask in asks]))
    head = call.take("head").head
    require((head.version, head.hash) == (version, stream.hash)
            and not (head.manifest or head.definition or head.peaks or head.proof
                     or head.written_proof),
            "the stream changed within one call")
    for _, take in steps:
        take(call)
    call.take("end")
    found = {c: (batch.parts, total) for batch in batches for c, total in batch.totals.items()}
    return {shown[column]: found[column] for column in sorted(found)}
