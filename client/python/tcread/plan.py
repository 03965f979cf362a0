"""Covers a range with sections that the caller may read: the table in "A range of time"."""

from dataclasses import dataclass

from .definition import Series
from .errors import Failure, NotPermitted
from .grid import overlap, without
from .stream import Stream


@dataclass(frozen=True)
class Section:
    series: Series
    windows: range
    times: range | None = None  # set if it is one window, whose points in these times are wanted


def _granted(stream: Stream, series: Series, windows: range) -> bool:
    return any(overlap(span, windows) == windows for span in stream.spans(series))


def _buckets(stream: Stream, view: Series, times: range) -> list[range]:
    """The stretches of a view's buckets that can stand for their part of `times`."""
    inside = view.grid.inside(times)
    inside = range(max(inside.start, view.first_bucket), inside.stop)
    pending = [run.windows for run in stream.runs(view, inside) if run.columns == 0]
    return [stretch for span in stream.spans(view)
            for stretch in without(overlap(span, inside), pending)]


def _windows(stream: Stream, columns: list[int], times: range) -> list[Section]:
    """Covers `times` with series 0."""
    series, days, body = stream.config.series[0], stream.config.series[2], stream.body
    decayed = overlap(times, range(times.start, series.grid.start(body.windows_before)))
    if decayed and stream.may_have(days, days.grid.touching(decayed), columns):
        raise Failure("a part of this range has decayed; ask for whole buckets of a view")
    times = range(max(times.start, decayed.stop), times.stop)
    if not times:
        return []
    touched, inside = series.grid.touching(times), series.grid.inside(times)
    singles = {window for window in (touched[0], touched[-1]) if window not in inside}
    if any(w < body.chunks_before and stream.may_have(series, range(w, w + 1), columns)
           for w in singles):
        raise Failure("this range cuts a window whose points have decayed")
    singles.update(window for window in body.unclosed() if window in touched)
    # The tail and open windows are in no run, so they add nothing to the whole windows around them.
    return [Section(series, inside), *(Section(series, range(w, w + 1), times) for w in singles)]


def _cover(stream: Stream, columns: list[int], times: range, views: list[Series]) -> list[Section]:
    """Takes all that it can from each view in turn, and the rest from series 0."""
    sections, gaps = [], [times]
    for view in views:
        left = []
        for gap in gaps:
            stretches = _buckets(stream, view, gap)
            sections += [Section(view, stretch) for stretch in stretches]
            left += without(gap, [view.grid.times(stretch) for stretch in stretches])
        gaps = left
    series = stream.config.series[0]
    closed = [gap for gap in gaps if not _granted(stream, series, series.grid.touching(gap))]
    for gap in closed:
        if not any(view.grid.times(buckets := view.grid.inside(gap)) == gap
                   and _granted(stream, view, buckets) for view in views):
            raise NotPermitted("this range is beyond your grants, or is not in whole buckets")
    if closed:
        raise Failure("a bucket in this range is unpublished, or is older than its view")
    return sections + [section for gap in gaps for section in _windows(stream, columns, gap)]


def plan(stream: Stream, columns: list[int], times: range, sources: list[Series],
         wanted: int) -> tuple[int, list[Section]]:
    """Sections of `sources` that cover `times`, and as many of the `wanted` parts as they have."""
    # Coarse views come first, since they need the fewest summaries.
    views = sorted((series for series in sources if series.number),
                   key=lambda view: view.grid.start(0) - view.grid.start(1))
    failures = []
    for parts in sorted({s.parts & wanted for s in sources}, key=int.bit_count, reverse=True):
        able = [view for view in views if view.parts & parts == parts]
        # Buckets need not nest: a month can leave parts of weeks, where weeks alone would do.
        for skipped in range(len(able) + 1):
            try:
                return parts, _cover(stream, columns, times, able[skipped:])
            except Failure as failure:
                failures.append(failure)
    # "Not permitted" is the answer only if no attempt was permitted.
    raise min(failures, key=lambda failure: failure.exit_code)
